#include "sources/recorder/dump_schedule.h"

#include <algorithm>
#include <utility>

namespace scorch::recorder {
namespace {

/// A record is delivered only once every ring has been read again after it. The delay also lets a wait end.
constexpr int ticks_until_delivered = 2;
constexpr std::chrono::hours longest_pause{24};

}  // namespace

std::optional<DumpSchedule::Dump> DumpSchedule::tick(Clock::time_point now, const capture::CaptureStats& stats,
                                                     bool can_write) {
  note_waits(now, stats);
  if (!pending_) {
    pending_ = next_dump(now);
    ticks_left_ = ticks_until_delivered;
    return std::nullopt;
  }
  ticks_left_ = std::max(ticks_left_ - 1, 0);
  if (ticks_left_ > 0 || !can_write) return std::nullopt;

  unwritten_waiter_.reset();
  if (pending_->waiter) {
    pending_->starts_missing_waits = pause_ > length_ && pause_ / 2 <= length_;
    paused_until_ = now + pause_;
    if (pause_ < longest_pause) pause_ *= 2;
  }
  return std::exchange(pending_, std::nullopt);
}

void DumpSchedule::note_waits(Clock::time_point now, const capture::CaptureStats& stats) {
  if (stats.long_waits == long_waits_) return;
  if (now - last_wait_at_ > length_) {
    pause_ = length_ / 2;
    paused_until_ = now;
  }
  long_waits_ = stats.long_waits;
  last_wait_at_ = now;
  unwritten_waiter_ = stats.latest_long_waiter;
}

std::optional<DumpSchedule::Dump> DumpSchedule::next_dump(Clock::time_point now) {
  if (std::exchange(has_signal_, false)) return Dump{.asked_at = now};
  if (!unwritten_waiter_ || now < paused_until_ || now - last_wait_at_ > length_) return std::nullopt;
  return Dump{.asked_at = now, .waiter = unwritten_waiter_};
}

}  // namespace scorch::recorder
