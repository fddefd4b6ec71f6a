#pragma once

#include <ctime>

#include "base/ids.h"

namespace scorch::kernel {

/// The clock of every record's time. Runtimes stamp their jitdump files with it too.
inline constexpr clockid_t event_clock = CLOCK_MONOTONIC;

/// The time that the kernel would give a record now. Use it wherever a time is compared with a record's: a time
/// namespace shifts what `clock_gettime` returns, but not the times in records.
Timestamp event_time_now();

}  // namespace scorch::kernel
