// Lengths of time and moments, as users write them.
#pragma once

#include <chrono>
#include <string>

#include "base/result.h"

namespace scorch::clickhouse {

/// "90", "1.5s", "10m", "2h", "7d"
Result<std::chrono::milliseconds> parse_span(std::string_view text);

/// Seconds since 1970, from "now", a span before `now`, "@SECONDS", or "2025-03-01[T14:30[:00]][Z]", which is local
/// time without the Z.
Result<uint32_t> parse_moment(const std::string& text, int64_t now);

}  // namespace scorch::clickhouse
