// Parses counts, sizes, shares, lengths of time and points in time, as users write them. Units take any letter case.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/ids.h"
#include "base/result.h"

namespace scorch {

/// A whole number: "4096", "0x1000", "1k", "2.5M". The units k, M and G are powers of 1000.
std::optional<uint64_t> parse_whole_number(std::string_view text);

/// "5" or "5%".
std::optional<double> parse_percentage(std::string_view text);

/// A number of bytes, at least 1: "100", "64K", "1.5GiB", "100MB". As in dd, K, KiB and their like are powers of 1024,
/// and kB, MB and GB powers of 1000.
Result<uint64_t> parse_size(std::string_view text);

/// In seconds: "90", "50ms", "1.5s", "10m", "2h", "7d". A number without a unit counts `bare_unit` seconds.
std::optional<double> parse_seconds(std::string_view text, double bare_unit = 1);
/// The same, and at least a millisecond.
Result<std::chrono::milliseconds> parse_duration(std::string_view text);

/// "1.25 s" or "12.50 ms"
std::string duration_text(Nanoseconds time);

/// A time on a recording's clock, written in seconds with at most nine decimals. An empty text is time 0.
std::optional<Timestamp> parse_timestamp(std::string_view text);
/// The inverse, rounded down to microseconds.
std::string timestamp_text(Timestamp time);

/// A time of day, as seconds since 1970. It accepts "now", a duration with a unit (that long before `now`), "@SECONDS",
/// and "2025-03-01[T14:30[:00]][Z]", which is local time without the Z.
Result<uint32_t> parse_moment(std::string_view text, int64_t now);

}  // namespace scorch
