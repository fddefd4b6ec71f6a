#include "sources/waits/switch_tracker.h"

#include <algorithm>

namespace scorch::waits {

using records::RecordType;

void SwitchTracker::add_record(records::RecordView record, const records::SampleId& id) {
  const Thread thread{id.pid, id.tid, static_cast<int32_t>(id.cpu)};
  const RecordType type = record.type();
  if (records::is_switch(type)) {
    if ((record.misc() & PERF_RECORD_MISC_SWITCH_OUT) == 0) return enter_cpu(thread, id.time);
    return leave_cpu(thread, id.time, (record.misc() & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0);
  }
  if (type == RecordType::comm) {
    const std::optional<records::Comm> comm = parse_comm(record);
    if (comm && comm->is_exec && id.time != 0) note_exec({comm->pid, comm->tid, thread.cpu}, id.time);
    return;
  }
  if (type != RecordType::fork && type != RecordType::exit) return;
  const std::optional<records::Task> task = parse_task(record);
  if (!task || id.time == 0) return;
  if (type == RecordType::exit) return end_thread(task->tid, id.time);
  exited_.forget(task->tid);
  born_[task->tid] = id.time;
}

void SwitchTracker::note_exec(Thread thread, Timestamp time) {
  if (exited_.forget(thread.tid)) {
    // Another thread has taken over the id of the main thread. Its own id ends here, without a record.
    std::vector<Pid> old_ids;
    for (const auto& [tid, tracked] : threads_) {
      if (tracked.thread.pid == thread.pid) old_ids.push_back(tid);
    }
    for (const Pid tid : old_ids) {
      end_thread(tid, time);
    }
  }
  if (threads_.contains(thread.tid)) return;
  // A command is recorded from its exec on.
  born_[thread.tid] = time;
  tracked_for(thread, SCORCH_RUNNING);
}

SwitchTracker::Tracked* SwitchTracker::tracked_for(Thread thread, uint32_t state) {
  if (const auto known = threads_.find(thread.tid); known != threads_.end()) return &known->second;
  if (thread.tid <= 0 || exited_.time_of(thread.tid)) return nullptr;
  Timestamp since = started_at_;
  if (const auto born = born_.find(thread.tid); born != born_.end()) {
    since = std::max(since, born->second);
    if (state == SCORCH_BLOCKED) state = SCORCH_RUNNABLE;
    born_.erase(born);
  }
  Tracked& tracked = threads_[thread.tid];
  tracked = {.thread = thread, .clock = {.since = since, .left_at = since, .state = state}};
  return &tracked;
}

void SwitchTracker::change(Tracked& tracked, uint32_t state, Timestamp time, const records::Waker& waker) {
  constexpr Nanoseconds largest_debt = 16 * Nanoseconds{SCORCH_WAIT_INTERVAL};
  Nanoseconds interval = keeping_ == Keeping::all ? 1 : SCORCH_WAIT_INTERVAL;
  if (keeping_ == Keeping::long_ones && time < tracked.clock.since + interval) interval = largest_debt;
  scorch_wait wait{};
  if (scorch_change_state(&tracked.clock, state, std::max(time, started_at_), interval, &wait) != 0) {
    joiner_.add_wait(tracked.thread, wait, waker);
  }
}

void SwitchTracker::leave_cpu(Thread thread, Timestamp time, bool is_preempted) {
  Tracked* tracked = tracked_for(thread, SCORCH_RUNNING);
  if (tracked == nullptr) return;
  scorch_clock& clock = tracked->clock;
  if (clock.state != SCORCH_RUNNING) {
    // A switch is missing, so nothing is known of the time since the last one.
    clock.state = SCORCH_RUNNING;
    clock.since = time;
  }
  tracked->thread = thread;
  tracked->has_switched = true;
  change(*tracked, is_preempted ? SCORCH_RUNNABLE : SCORCH_BLOCKED, time);
  if (!tracked->stack_taken_at) clock.keep = SCORCH_KEEP_IF_DUE;
  clock.left_at = std::exchange(tracked->stack_taken_at, std::nullopt).value_or(clock.left_at);
  joiner_.note_state(thread, clock);
}

void SwitchTracker::enter_cpu(Thread thread, Timestamp time) {
  Tracked* tracked = tracked_for(thread, SCORCH_BLOCKED);
  if (tracked == nullptr) return;
  scorch_clock& clock = tracked->clock;
  if (clock.state == SCORCH_RUNNING && tracked->has_switched) {
    clock.since = time;
    return;
  }
  scorch_note_arrival(&clock);
  change(*tracked, SCORCH_RUNNING, time);
  tracked->has_switched = true;
  tracked->stack_taken_at.reset();
  joiner_.note_state(thread, clock);
}

void SwitchTracker::add_leaving_stack(Thread thread, Timestamp time, Words chain, uint64_t period) {
  Tracked* tracked = tracked_for(thread, SCORCH_RUNNING);
  if (tracked == nullptr) return;
  tracked->stack_taken_at = time;
  tracked->clock.keep = static_cast<uint16_t>(std::clamp<uint64_t>(period, SCORCH_KEEP, UINT16_MAX));
  joiner_.add_stack(thread, time, chain);
}

void SwitchTracker::wake(Thread thread, Timestamp time, const records::Waker& waker) {
  Tracked* tracked = tracked_for(thread, SCORCH_BLOCKED);
  if (tracked == nullptr || scorch_note_wake_up(&tracked->clock, waker.tid == thread.tid) == 0) return;
  change(*tracked, SCORCH_RUNNABLE, time, waker);
  joiner_.note_state(tracked->thread, tracked->clock);
}

void SwitchTracker::add_sighting(Thread thread, Timestamp since, bool is_blocked, Words chain, records::WaitKind kind) {
  const Tracked* tracked = tracked_for(thread, is_blocked ? SCORCH_BLOCKED : SCORCH_RUNNING);
  if (tracked == nullptr || !is_blocked) return;
  const scorch_clock& clock = tracked->clock;
  if (clock.state != SCORCH_BLOCKED || clock.since > since) return;
  if (!joiner_.needs_stack(thread.tid, clock.left_at, chain)) return;
  joiner_.note_state(tracked->thread, clock);
  joiner_.add_stack(tracked->thread, clock.left_at, chain, kind);
}

void SwitchTracker::end_thread(Pid tid, Timestamp time) {
  if (const auto tracked = threads_.find(tid); tracked != threads_.end()) {
    scorch_clock& clock = tracked->second.clock;
    if (clock.state != SCORCH_RUNNING) clock.since = time;
    joiner_.close(tracked->second.thread, clock, time);
    threads_.erase(tracked);
  }
  born_.erase(tid);
  exited_.add(tid, time);
}

void SwitchTracker::finish(Timestamp now) {
  std::vector<const Tracked*> all;
  for (const auto& [tid, tracked] : threads_) {
    all.push_back(&tracked);
  }
  std::ranges::sort(all, {}, [](const Tracked* tracked) { return tracked->thread.tid; });
  for (const Tracked* tracked : all) {
    joiner_.close(tracked->thread, tracked->clock, now);
  }
  threads_.clear();
}

}  // namespace scorch::waits
