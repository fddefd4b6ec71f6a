#include "base/quantities.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>
#include <span>
#include <string>

#include "base/text.h"

namespace scorch {
namespace {

struct UnitSuffix {
  char letter;
  double factor;
};

constexpr std::array<UnitSuffix, 4> size_suffixes = {{{'b', 1}, {'k', 1 << 10}, {'m', 1 << 20}, {'g', 1 << 30}}};
constexpr std::array<UnitSuffix, 4> duration_suffixes = {{{'s', 1}, {'m', 60}, {'h', 3600}, {'d', 86400}}};

/// A decimal number, multiplied by the factor of its suffix if it has one.
std::optional<double> parse_with_suffix(std::string_view text, std::span<const UnitSuffix> suffixes) {
  for (const UnitSuffix& suffix : suffixes) {
    if (!text.ends_with(suffix.letter)) continue;
    const std::optional<double> number = parse_decimal(text.substr(0, text.size() - 1));
    return number ? std::optional(*number * suffix.factor) : std::nullopt;
  }
  return parse_decimal(text);
}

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
    // Both functions turn a day that does not exist, such as February 30, into one of the next month.
    return fields.tm_mon == month ? std::optional(seconds) : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace

Result<uint64_t> parse_size(std::string_view text) {
  const double bytes = parse_with_suffix(lower_case(text), size_suffixes).value_or(0);
  if (bytes < 1 || bytes > 1e18) return fail("'{}' is not a size such as 512K or 100M", text);
  return static_cast<uint64_t>(bytes);
}

Result<std::chrono::milliseconds> parse_duration(std::string_view text) {
  const double seconds = text.ends_with("ms") ? parse_decimal(text.substr(0, text.size() - 2)).value_or(0) / 1000
                                              : parse_with_suffix(text, duration_suffixes).value_or(0);
  if (seconds < 0.001 || seconds > 1e9) return fail("'{}' is not a length of time such as 60s, 10m, 2h or 7d", text);
  return std::chrono::milliseconds(std::llround(seconds * 1000));
}

std::string timestamp_text(Timestamp time) {
  return fmt::format("{}.{:06}", time / 1'000'000'000, time % 1'000'000'000 / 1000);
}

std::optional<Timestamp> parse_timestamp(std::string_view text) {
  // This works on the digits, because a double would lose the nanoseconds of a long uptime.
  constexpr size_t fraction_digits = 9;
  const size_t point = std::min(text.find('.'), text.size());
  std::string fraction(text.substr(std::min(point + 1, text.size())));
  if (fraction.size() > fraction_digits || text == ".") return std::nullopt;
  fraction.resize(fraction_digits, '0');
  return parse_integer<Timestamp>(std::string(text.substr(0, point)) + fraction);
}

Result<uint32_t> parse_moment(std::string_view text, int64_t now) {
  std::optional<int64_t> seconds = parse_date(std::string(text));
  if (text == "now") seconds = now + 1;
  if (text.starts_with('@')) seconds = parse_integer<int64_t>(text.substr(1));
  // A bare number is refused: "2025" could be meant as a year as well as a number of seconds.
  if (const auto span = parse_duration(text); span && !parse_decimal(text)) seconds = now - span->count() / 1000;
  if (!seconds || *seconds < 0 || *seconds > UINT32_MAX) {
    return fail("'{}' is not a time such as 2h (ago), 2025-03-01, 2025-03-01T14:30Z or @1740839400", text);
  }
  return static_cast<uint32_t>(*seconds);
}

}  // namespace scorch
