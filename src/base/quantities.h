// Parses sizes, lengths of time and points in time, as users write them.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/ids.h"
#include "base/result.h"

namespace scorch {

/// A number of bytes, at least 1: "100", "64K", "1.5g". The units B, K, M and G are powers of 1024, in either case.
Result<uint64_t> parse_size(std::string_view text);

/// A length of time, at least a millisecond: "90", "50ms", "1.5s", "10m", "2h", "7d". A bare number is in seconds.
Result<std::chrono::milliseconds> parse_duration(std::string_view text);

/// A time on a recording's clock, written in seconds with at most nine decimals. An empty text is time 0.
std::optional<Timestamp> parse_timestamp(std::string_view text);
/// The inverse, rounded down to microseconds.
std::string timestamp_text(Timestamp time);

/// A time of day, as seconds since 1970. It accepts "now", a duration with a unit (that long before `now`), "@SECONDS",
/// and "2025-03-01[T14:30[:00]][Z]", which is local time without the Z.
Result<uint32_t> parse_moment(std::string_view text, int64_t now);

}  // namespace scorch
