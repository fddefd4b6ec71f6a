// A time namespace shifts the clocks that a process reads, but not the times that the kernel writes in records.
#pragma once

#include <optional>

#include "base/ids.h"

namespace scorch {

/// How many nanoseconds a process's clocks are ahead of the kernel's. They may be behind.
struct ClockOffsets {
  int64_t monotonic = 0;
  int64_t boottime = 0;
};

/// Nothing for a process that has ended, or on a kernel without time namespaces.
std::optional<ClockOffsets> clock_offsets_of(Pid pid);

ClockOffsets own_clock_offsets();

/// When the machine really booted, in nanoseconds since 1970.
Nanoseconds boot_time();

}  // namespace scorch
