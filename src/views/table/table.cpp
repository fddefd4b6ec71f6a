#include "views/table/table.h"

#include <fmt/format.h>

namespace scorch::table {

std::string text_of(const Cell& cell, int decimals) {
  if (const auto* text = std::get_if<std::string>(&cell)) return *text;
  if (const auto* count = std::get_if<uint64_t>(&cell)) return fmt::format_int(*count).str();
  if (const auto* number = std::get_if<int64_t>(&cell)) return fmt::format_int(*number).str();
  if (const auto* fraction = std::get_if<double>(&cell)) return fmt::format("{:.{}f}", *fraction, decimals);
  if (const auto* flag = std::get_if<bool>(&cell)) return *flag ? "true" : "false";
  if (const auto* address = std::get_if<RuntimeAddress>(&cell)) return fmt::format("{:#x}", raw(*address));
  return {};
}

Column constant_column(std::string name, Cell cell) {
  return {.name = std::move(name), .role = Role::key, .cell = [cell = std::move(cell)](size_t) { return cell; }};
}

}  // namespace scorch::table
