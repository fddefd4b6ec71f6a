#include "sources/capture/sleeper_watch.h"

#include "sources/capture/ring_layout.h"

namespace scorch::capture {

void SleeperWatch::drain(records::RecordSink& sink) {
  const std::lock_guard lock(mutex_);
  sink_ = &sink;
  rings_.drain(*this);
}

void SleeperWatch::add(records::RecordView record) {
  sink_->add(record);
  if (!records::is_switch(record.type()) || ring_record_tid(record) <= 0) return;
  // The rings are read one after the other, so a thread's switches do not come in order.
  LastSwitch& last = threads_[ring_record_tid(record)];
  if (ring_record_time(record) < last.time) return;
  constexpr uint16_t reason = PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
  last = {ring_record_time(record), ring_record_pid(record), (record.misc() & reason) == PERF_RECORD_MISC_SWITCH_OUT};
}

std::vector<Sleeper> SleeperWatch::take_blocked_before(Timestamp time) {
  const std::lock_guard lock(mutex_);
  std::vector<Sleeper> sleepers;
  erase_if(threads_, [&](const auto& entry) {
    const auto& [tid, last] = entry;
    if (last.time <= time && last.blocks) sleepers.push_back({last.pid, tid, last.time});
    return last.time <= time;
  });
  return sleepers;
}

}  // namespace scorch::capture
