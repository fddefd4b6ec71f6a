#pragma once

#include <algorithm>
#include <atomic>

#include "base/ids.h"

namespace scorch::capture {

/// The time that a capture covers. Any thread may use it.
///
/// Events are enabled and disabled one descriptor at a time, by a thread that competes with the target for a CPU. With
/// thousands of busy threads that takes seconds, in which only some are sampled. So the window opens once all events
/// are enabled and closes before the first is disabled, and samples outside it are left out.
class TimeWindow {
 public:
  /// A `duration` of 0 means no limit. Otherwise the window closes on time, however late `close` is called.
  void open(Timestamp now, Nanoseconds duration) {
    if (duration != 0) end_ = now + duration;
    start_ = now;
  }
  void close(Timestamp now) { end_ = std::min(end_.load(), now); }

  /// Each is later than any record until it is known.
  Timestamp start() const { return start_; }
  Timestamp end() const { return end_; }

  /// The part of `count` things, spread evenly from `from` to `to`, that falls inside the window.
  uint64_t part_inside(uint64_t count, Timestamp from, Timestamp to) const {
    if (to < start() || from > end()) return 0;
    // Disabling always takes a moment. A count stays exact unless a real part of it may lie outside.
    constexpr Nanoseconds least_overhang = 100'000'000;
    if (from >= to) return count;
    const Nanoseconds inside = std::min(to, end()) - std::max(from, start());
    if (to - from - inside < least_overhang) return count;
    return static_cast<uint64_t>(__uint128_t{count} * inside / (to - from));
  }

 private:
  std::atomic<Timestamp> start_ = UINT64_MAX;
  std::atomic<Timestamp> end_ = UINT64_MAX;
};

}  // namespace scorch::capture
