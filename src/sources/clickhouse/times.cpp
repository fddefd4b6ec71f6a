#include "sources/clickhouse/times.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>
#include <optional>

#include "base/text.h"

namespace scorch::clickhouse {
namespace {

std::optional<int64_t> parse_date(std::string text) {
  const bool universal = text.ends_with('Z');
  if (universal) text.pop_back();
  std::ranges::replace(text, 'T', ' ');
  for (const char* format : {"%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M", "%Y-%m-%d"}) {
    std::tm fields{.tm_isdst = -1};
    const char* end = strptime(text.c_str(), format, &fields);
    if (end == nullptr || *end != '\0') continue;
    const int month = fields.tm_mon;
    const int64_t seconds = universal ? timegm(&fields) : std::mktime(&fields);
    // The 30th of February has become a day in March.
    return fields.tm_mon == month ? std::optional(seconds) : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace

Result<std::chrono::milliseconds> parse_span(std::string_view text) {
  constexpr std::string_view units = "smhd";
  constexpr std::array<double, 4> unit_seconds = {1, 60, 3600, 86400};
  const size_t unit = text.empty() ? std::string_view::npos : units.find(text.back());
  const bool has_unit = unit != std::string_view::npos;
  const double number = parse_decimal(text.substr(0, text.size() - (has_unit ? 1 : 0))).value_or(0);
  const double seconds = number * unit_seconds[has_unit ? unit : 0];
  if (seconds < 0.001 || seconds > 1e9) return fail("'{}' is not a length of time such as 60s, 10m, 2h or 7d", text);
  return std::chrono::milliseconds(std::llround(seconds * 1000));
}

Result<uint32_t> parse_moment(const std::string& text, int64_t now) {
  std::optional<int64_t> seconds = parse_date(text);
  if (text == "now") seconds = now + 1;
  if (text.starts_with('@')) seconds = parse_integer<int64_t>(std::string_view(text).substr(1));
  // A bare number could as well be meant as a date.
  if (const auto span = parse_span(text); span && !parse_decimal(text)) seconds = now - span->count() / 1000;
  if (!seconds || *seconds < 0 || *seconds > UINT32_MAX) {
    return fail("'{}' is not a time such as 2h (ago), 2025-03-01, 2025-03-01T14:30Z or @1740839400", text);
  }
  return static_cast<uint32_t>(*seconds);
}

}  // namespace scorch::clickhouse
