#pragma once

#include <chrono>
#include <optional>

#include "sources/capture/stats.h"

namespace scorch::recorder {

/// Decides when the latest stretch is written during a run. It reads no clock, and is used by one thread.
///
/// Every signal leads to a file. Long waits can come without end, as from a thread that is idle, so each file that
/// they cause is followed by a pause. That doubles for as long as they keep coming, and starts over once a whole
/// stretch has passed without one.
class DumpSchedule {
 public:
  using Clock = std::chrono::steady_clock;

  struct Dump {
    /// When it was asked for. The stretch before this must be kept until it is taken.
    Clock::time_point asked_at;
    /// The thread whose wait asked for it. Nothing for a signal.
    std::optional<Pid> waiter;
    /// Whether long waits are so common that the pause after this one is longer than a stretch, and will miss some.
    bool starts_missing_waits = false;
  };

  explicit DumpSchedule(std::chrono::milliseconds length) : length_(length), pause_(length / 2) {}

  void note_signal() { has_signal_ = true; }
  /// Call it in every tick of the capture. It returns a dump when the records up to its cause have been delivered, and
  /// holds it back while `can_write` is false.
  std::optional<Dump> tick(Clock::time_point now, const capture::CaptureStats& stats, bool can_write);
  /// The end of the earliest stretch that may still have to be written.
  Clock::time_point earliest_end(Clock::time_point now) const { return pending_ ? pending_->asked_at : now; }

 private:
  void note_waits(Clock::time_point now, const capture::CaptureStats& stats);
  std::optional<Dump> next_dump(Clock::time_point now);

  Clock::duration length_;
  Clock::duration pause_;
  Clock::time_point paused_until_;
  std::optional<Dump> pending_;
  int ticks_left_ = 0;
  bool has_signal_ = false;
  uint64_t long_waits_ = 0;
  Clock::time_point last_wait_at_;
  /// The thread of the latest long wait, if no file holds that wait yet.
  std::optional<Pid> unwritten_waiter_;
};

}  // namespace scorch::recorder
