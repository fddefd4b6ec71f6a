#include "views/report/hottest_lines.h"

#include <fmt/format.h>

#include "base/text.h"
#include "model/analysis/hot_spots.h"
#include "views/report/function_label.h"

namespace scorch::report {

std::vector<std::string> hottest_function_lines(const profile::Profile& profile, EventId event) {
  constexpr size_t count = 3;
  constexpr size_t name_width = 42;
  constexpr size_t line_width = 26;
  std::vector<std::string> lines;
  for (const auto& hot : analysis::hottest_functions(profile, event, analysis::find_owners(profile), count)) {
    const std::string name = shortened(function_label(profile, hot.function, true, {}), name_width);
    lines.push_back(fmt::format("{:6.2f}%  {}{}", 100 * analysis::share(hot.weight, profile.events[event].total),
                                hot.line.empty() ? name : padded(name, name_width + 2),
                                shortened(printable(hot.line), line_width)));
  }
  return lines;
}

}  // namespace scorch::report
