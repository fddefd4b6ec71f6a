#include "apps/cli/output_format.h"

#include <fmt/format.h>

#include <algorithm>

#include "apps/cli/messages.h"
#include "base/text.h"

namespace scorch::cli {

bool has_ending(std::string_view path, std::string_view ending) {
  return lower_case(path).ends_with(ending);
}

std::string settle_format(const std::string& given, std::string_view path,
                          std::initializer_list<std::string_view> formats) {
  if (!given.empty()) return given;
  for (const std::string_view format : formats) {
    if (has_ending(path, fmt::format(".{}", format)) || (format == "html" && has_ending(path, ".htm")))
      return std::string(format);
  }
  if (has_ending(path, ".html") || has_ending(path, ".svg")) {
    warn(fmt::format("{} gets plain text. 'scorch export' writes flame graphs.", path));
  }
  if (has_ending(path, ".csv") && std::ranges::count(formats, "csv") == 0) {
    warn(fmt::format("{} gets plain text. For a program, this command has --format json.", path));
  }
  return "text";
}

}  // namespace scorch::cli
