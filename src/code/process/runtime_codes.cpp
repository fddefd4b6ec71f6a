#include "code/process/runtime_codes.h"

#include <fmt/core.h>

#include "base/text.h"

namespace scorch::process {
namespace {

std::string unit_of(std::string_view file) {
  const std::string_view name = base_name(file);
  if (file.size() <= name.size() + 1) return std::string(name);
  return fmt::format("{}.{}", base_name(file.substr(0, file.size() - name.size() - 1)), name);
}

}  // namespace

void RuntimeCodes::add(const records::RuntimeCode& code, ModuleId module) {
  const auto [known, is_new] = function_numbers_.try_emplace(
      fmt::format("{} {} {}{}{}", raw(module), code.first_line, code.function, '\0', code.file), functions_.size());
  if (is_new) functions_.push_back({std::string(code.function), std::string(code.file), unit_of(code.file)});
  if (code.number >= places_.size()) places_.resize(code.number + size_t{1});
  places_[code.number] = {known->second * lines_per_function + (code.line < lines_per_function ? code.line : 0),
                          module};
}

const RuntimeCodes::Function* RuntimeCodes::function_at(const CodeAddress& address) const {
  const size_t number = address.offset / lines_per_function;
  return number < functions_.size() ? &functions_[number] : nullptr;
}

}  // namespace scorch::process
