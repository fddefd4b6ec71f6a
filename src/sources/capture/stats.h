#pragma once

#include <cstdint>
#include <vector>

#include "base/ids.h"

namespace scorch::capture {

struct EventTotals {
  uint64_t samples = 0;
  uint64_t period = 0;
};

/// What a capture has delivered and lost so far. Each kind of loss has its own counter.
struct CaptureStats {
  IdVector<EventId, EventTotals> events;
  uint64_t samples = 0;
  /// Samples that found the kernel's ring full, or that the PMU itself discarded.
  uint64_t lost_in_kernel = 0;
  /// Samples that we dropped because unwinding or writing fell behind.
  uint64_t dropped = 0;
  /// Mappings, names, forks and exits that found their ring full.
  uint64_t lost_sideband = 0;
  /// Samples that kept only the top of their stack, for the same reason as `dropped`.
  uint64_t shortened_stacks = 0;
  uint64_t truncated_stacks = 0;
  uint64_t throttles = 0;
  uint64_t wakeups = 0;
  /// Known only at the end, and only for threads that the first event followed; otherwise 0.
  Nanoseconds target_cpu_time = 0;

  uint64_t lost_samples() const { return lost_in_kernel + dropped; }
};

}  // namespace scorch::capture
