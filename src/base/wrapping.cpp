#include "base/wrapping.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace scorch {

std::vector<std::string> wrap_words(std::string_view text, size_t width) {
  std::vector<std::string> lines;
  for (const std::string_view word : split(text, ' ')) {
    if (!lines.empty() && display_width(lines.back()) + 1 + display_width(word) <= width) {
      lines.back().append(" ").append(word);
    } else if (!word.empty()) {
      lines.emplace_back(word);
    }
  }
  return lines;
}

std::vector<std::string> wrap_warning(std::string_view text, size_t width, size_t most_lines) {
  std::vector<std::string> lines = wrap_words(text, width);
  const size_t last_stop = text.rfind(". ");
  const std::string_view fix = last_stop == std::string_view::npos ? "" : text.substr(last_stop + 1);
  std::string_view cause = text.substr(0, std::min(last_stop, width * most_lines));
  for (size_t space = cause.rfind(' '); lines.size() > most_lines && space != std::string_view::npos;) {
    cause = cause.substr(0, space);
    lines = wrap_words(fmt::format("{} ...{}", cause, fix), width);
    space = cause.rfind(' ');
  }
  lines.resize(std::min(lines.size(), most_lines));
  return lines;
}

}  // namespace scorch
