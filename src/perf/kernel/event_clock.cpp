#include "perf/kernel/event_clock.h"

#include "base/clock.h"
#include "base/time_namespace.h"

namespace scorch::kernel {

Timestamp event_time_now() {
  static const int64_t offset = own_clock_offsets().monotonic;
  return read_clock(event_clock) - static_cast<Nanoseconds>(offset);
}

}  // namespace scorch::kernel
