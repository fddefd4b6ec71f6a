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

struct Unit {
  /// In lower case, separated by spaces.
  std::string_view spellings;
  double factor;
};

constexpr auto count_units = std::to_array<Unit>({{"k", 1e3}, {"m", 1e6}, {"g", 1e9}});
constexpr auto percentage_units = std::to_array<Unit>({{"%", 1}});
constexpr auto size_units = std::to_array<Unit>({{"b", 1},
                                                 {"k kib", 0x1p10},
                                                 {"m mib", 0x1p20},
                                                 {"g gib", 0x1p30},
                                                 {"t tib", 0x1p40},
                                                 {"kb", 1e3},
                                                 {"mb", 1e6},
                                                 {"gb", 1e9},
                                                 {"tb", 1e12}});
constexpr auto time_units = std::to_array<Unit>({{"ns nsec", 1e-9},
                                                 {"us usec", 1e-6},
                                                 {"ms msec", 1e-3},
                                                 {"s sec secs second seconds", 1},
                                                 {"m min mins minute minutes", 60},
                                                 {"h hour hours", 3600},
                                                 {"d day days", 86400}});

/// A decimal number, multiplied by the factor of its unit.
std::optional<double> parse_with_unit(std::string_view text, std::span<const Unit> units, double bare_factor = 1) {
  const size_t end = text.find_last_of("0123456789.") + 1;
  const std::optional<double> number = parse_decimal(trimmed(text.substr(0, end)));
  const std::string spelling = lower_case(trimmed(text.substr(end)));
  if (!number) return std::nullopt;
  if (spelling.empty()) return *number * bare_factor;
  for (const Unit& unit : units) {
    if (std::ranges::count(split(unit.spellings, ' '), spelling) > 0) return *number * unit.factor;
  }
  return std::nullopt;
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

std::optional<uint64_t> parse_whole_number(std::string_view text) {
  if (const auto exact = parse_integer<uint64_t>(trimmed(text), 0)) return exact;
  const double number = parse_with_unit(text, count_units).value_or(-1);
  // 4.1k is a little less than 4100 in binary.
  const bool is_whole = std::abs(number - std::round(number)) < 1e-6;
  if (number < 0 || number > 0x1p53 || !is_whole) return std::nullopt;
  return static_cast<uint64_t>(std::llround(number));
}

std::optional<double> parse_percentage(std::string_view text) {
  return parse_with_unit(text, percentage_units);
}

Result<uint64_t> parse_size(std::string_view text) {
  const double bytes = parse_with_unit(text, size_units).value_or(0);
  if (bytes < 1 || bytes > 1e18) return fail("'{}' is not a size such as 512K or 100M", text);
  return static_cast<uint64_t>(bytes);
}

std::optional<double> parse_seconds(std::string_view text, double bare_unit) {
  return parse_with_unit(text, time_units, bare_unit);
}

Result<std::chrono::milliseconds> parse_duration(std::string_view text) {
  const double seconds = parse_seconds(text).value_or(0);
  if (seconds < 0.001 || seconds > 1e9) return fail("'{}' is not a length of time such as 60s, 10m, 2h or 7d", text);
  return std::chrono::milliseconds(std::llround(seconds * 1000));
}

std::string duration_text(Nanoseconds time) {
  const auto value = static_cast<double>(time);
  return time >= 1'000'000'000 ? fmt::format("{:.2f} s", value / 1e9) : fmt::format("{:.2f} ms", value / 1e6);
}

std::string timestamp_text(Timestamp time) {
  return fmt::format("{}.{:06}", time / 1'000'000'000, time % 1'000'000'000 / 1000);
}

std::optional<Timestamp> parse_timestamp(std::string_view text) {
  // This works on the digits, because a double would lose the nanoseconds of a long uptime.
  constexpr size_t fraction_digits = 9;
  if (text.size() > 1 && lower_case(text).ends_with('s')) text.remove_suffix(1);
  const size_t point = std::min(text.find('.'), text.size());
  std::string fraction(text.substr(std::min(point + 1, text.size())));
  if (fraction.size() > fraction_digits || text == ".") return std::nullopt;
  fraction.resize(fraction_digits, '0');
  return parse_integer<Timestamp>(std::string(text.substr(0, point)) + fraction);
}

Result<uint32_t> parse_moment(std::string_view text, int64_t now) {
  std::optional<int64_t> seconds = parse_date(std::string(text));
  if (lower_case(text) == "now") seconds = now + 1;
  if (text.starts_with('@')) seconds = parse_integer<int64_t>(text.substr(1));
  // A bare number is refused: "2025" could be meant as a year as well as a number of seconds.
  if (const auto span = parse_duration(text); span && !parse_decimal(trimmed(text)))
    seconds = now - span->count() / 1000;
  if (!seconds || *seconds < 0 || *seconds > UINT32_MAX) {
    return fail("'{}' is not a time such as 2h (ago), 2025-03-01, 2025-03-01T14:30Z or @1740839400", text);
  }
  return static_cast<uint32_t>(*seconds);
}

}  // namespace scorch
