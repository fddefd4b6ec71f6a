#include "sources/waits/wait_joiner.h"

#include <algorithm>

#include "code/unwind/call_chain.h"
#include "perf/records/runtime_code.h"

namespace scorch::waits {
namespace {

using records::EventKind;
using records::WakerKind;

/// A late stack is taken as soon as its thread runs again.
constexpr Nanoseconds longest_hold = 100'000'000;
/// The waker's chain shares one record with the waiter's.
constexpr size_t most_waker_words = 2048;

Words words_of(const std::vector<uint64_t>& chain) {
  return Words(std::span<const uint64_t>(chain));
}

bool has_runtime_frames(Words chain) {
  for (size_t index = 0; index < chain.size(); ++index) {
    if (records::runtime_number(RuntimeAddress{chain[index]})) return true;
  }
  return false;
}

}  // namespace

records::Event wait_event(EventKind kind) {
  records::Event event{.name = std::string(records::name_of_wait_event(kind))};
  perf_event_attr& attr = event.attr;
  attr.size = sizeof attr;
  attr.type = PERF_TYPE_SOFTWARE;
  attr.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
  attr.sample_period = 1;
  attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
                     PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW;
  attr.sample_max_stack = unwind::unwound_max_stack;
  event.set_kind(kind);
  return event;
}

WaitJoiner::Waiter& WaitJoiner::waiter_for(Thread thread) {
  const auto [entry, is_new] = waiters_.try_emplace(thread.tid);
  if (is_new) entry->second.thread = thread;
  return entry->second;
}

bool WaitJoiner::note_state(Thread thread, const scorch_clock& clock) {
  if (clock.since < closed_.time_of(thread.tid).value_or(0)) return false;
  Waiter& waiter = waiter_for(thread);
  if (clock.since < waiter.ended_at || clock.since < waiter.open.since) return false;
  waiter.open = clock;
  return true;
}

bool WaitJoiner::is_blocked_since(Pid tid, Timestamp time) const {
  const auto waiter = waiters_.find(tid);
  return waiter != waiters_.end() && waiter->second.open.state == SCORCH_BLOCKED && waiter->second.open.since == time;
}

void WaitJoiner::add_stack(Thread thread, Timestamp left_at, Words chain, records::WaitKind kind) {
  Waiter& waiter = waiter_for(thread);
  if (!waiter.without_stack.empty() && waiter.without_stack.back().wait.left_at != left_at) report_held(waiter);
  waiter.thread = thread;
  waiter.chain_of = left_at;
  frames_.copy_without_tracer(chain, waiter.chain);
  waiter.kind = kind != records::WaitKind::unknown ? kind : frames_.kind_of_wait(words_of(waiter.chain));
  report_held(waiter);
}

bool WaitJoiner::needs_stack(Pid tid, Timestamp left_at, Words chain) const {
  const auto waiter = waiters_.find(tid);
  if (waiter == waiters_.end() || waiter->second.chain_of != left_at) return true;
  return has_runtime_frames(chain) && !has_runtime_frames(words_of(waiter->second.chain));
}

WaitJoiner::Ended WaitJoiner::with_waker(const scorch_wait& wait, const records::Waker& waker) {
  Ended ended{.wait = wait, .waker = {.kind = waker.kind, .pid = waker.pid, .tid = waker.tid}};
  std::vector<uint64_t>& chain = ended.waker_chain;
  frames_.copy_without_tracer(waker.chain, chain);
  if (const std::optional<KernelFrames::Interrupt> interrupt = frames_.interrupt_in(words_of(chain))) {
    ended.waker.kind = interrupt->is_timer ? WakerKind::timer : WakerKind::interrupt;
    chain.resize(interrupt->words);
  }
  if (ended.waker.kind != WakerKind::thread) {
    ended.waker = {.kind = ended.waker.kind};
    chain.erase(std::ranges::find(chain, PERF_CONTEXT_USER), chain.end());
  }
  if (chain.size() > most_waker_words) {
    chain.resize(most_waker_words);
    records::mark_end(chain, records::StackEnd::depth_limit);
  }
  return ended;
}

void WaitJoiner::add_wait(Thread thread, const scorch_wait& wait, const records::Waker& waker) {
  Waiter& waiter = waiter_for(thread);
  if (!waiter.without_stack.empty() && waiter.without_stack.back().wait.left_at != wait.left_at) report_held(waiter);
  waiter.open.state = SCORCH_RUNNING;
  waiter.ended_at = wait.end;
  if (waiter.chain_of == wait.left_at || !stacks_come_late_) return report(waiter, with_waker(wait, waker));
  waiter.without_stack.push_back(with_waker(wait, waker));
  holding_.emplace_back(wait.end, thread.tid);
}

void WaitJoiner::close(Thread thread, scorch_clock clock, Timestamp now) {
  scorch_wait last{};
  clock.keep = SCORCH_KEEP;
  if (scorch_change_state(&clock, SCORCH_RUNNING, now, 0, &last) != 0) add_wait(thread, last);
  Waiter& waiter = waiter_for(thread);
  report_held(waiter);

  // The rest of each debt has no wait to stand for it. The last sample also tells how long the thread ran at its end.
  waiter.chain_of.reset();
  if (clock.blocked.owed != 0) {
    report(waiter, {.wait = {.start = now, .end = now, .weight = clock.blocked.owed, .state = SCORCH_BLOCKED}});
  }
  if (clock.runnable.owed != 0 || clock.ran != 0) {
    const scorch_wait rest{
        .start = now, .end = now, .weight = clock.runnable.owed, .ran = clock.ran, .state = SCORCH_RUNNABLE};
    report(waiter, {.wait = rest});
  }
  waiters_.erase(thread.tid);
  closed_.add(thread.tid, now);
}

void WaitJoiner::report_held(Waiter& waiter) {
  for (const Ended& ended : waiter.without_stack) {
    report(waiter, ended);
  }
  waiter.without_stack.clear();
}

void WaitJoiner::report(Waiter& waiter, const Ended& ended, Extent extent) {
  const scorch_wait& wait = ended.wait;
  check_length(waiter, wait, extent);
  const Nanoseconds ran = wait.ran - std::min<Nanoseconds>(wait.ran, waiter.reported_ran);
  waiter.reported_ran = extent == Extent::so_far ? wait.ran : 0;
  const Nanoseconds reported = std::clamp<Timestamp>(waiter.reported_until, wait.start, wait.end) - wait.start;
  waiter.reported_until = std::max<Timestamp>(waiter.reported_until, wait.end);
  if (reported == wait.weight && ran == 0 && ended.waker.kind == WakerKind::unknown) return;

  const bool is_blocked = wait.state == SCORCH_BLOCKED;
  const bool has_chain = waiter.chain_of == wait.left_at;
  records::WaitNote note{.length = wait.end - wait.start - reported,
                         .ran = ran,
                         .is_continued = reported != 0,
                         .was_preempted = wait.was_preempted != 0,
                         .waker = ended.waker};
  note.waker.chain = words_of(ended.waker_chain);
  if (is_blocked) note.kind = frames_.refine(has_chain ? waiter.kind : records::WaitKind::unknown, note.waker.chain);
  note_.clear();
  append_wait_note(note, note_);

  // A wait's end is told a moment after it, when a flush may have gone past it. Parts are joined only if they touch.
  records::Sample sample{.level = CpuLevel::user,
                         .pid = waiter.thread.pid,
                         .tid = waiter.thread.tid,
                         .time = waiter.reported_until,
                         .cpu = waiter.thread.cpu,
                         .period = wait.weight - reported,
                         .raw = note_};
  if (has_chain) {
    sample.callchain = words_of(waiter.chain);
    unwind::place_at_first_frame(sample);
  }
  sink_(is_blocked ? EventKind::blocked_time : EventKind::runnable_time, sample);
}

scorch_wait WaitJoiner::open_part(const Waiter& waiter, Timestamp now) {
  const scorch_clock& open = waiter.open;
  const Timestamp start = std::min<Timestamp>(open.since, now);
  return {.left_at = open.left_at,
          .start = start,
          .end = now,
          .weight = now - start,
          .ran = open.ran,
          .state = open.state,
          .was_preempted = open.was_preempted};
}

void WaitJoiner::advance(Timestamp now) {
  for (; !holding_.empty() && holding_.front().first + longest_hold < now; holding_.pop_front()) {
    const auto waiter = waiters_.find(holding_.front().second);
    const bool is_overdue = waiter != waiters_.end() && !waiter->second.without_stack.empty() &&
                            waiter->second.without_stack.back().wait.end <= holding_.front().first;
    if (is_overdue) report_held(waiter->second);
  }

  if (long_wait_ == 0 || now < next_long_check_) return;
  next_long_check_ = now + longest_hold;
  for (auto& [tid, waiter] : waiters_) {
    check_length(waiter, open_part(waiter, now), Extent::so_far);
  }
}

void WaitJoiner::flush(Timestamp now) {
  std::vector<Pid> tids;
  for (const auto& [tid, waiter] : waiters_) {
    tids.push_back(tid);
  }
  std::ranges::sort(tids);
  for (const Pid tid : tids) {
    Waiter& waiter = waiters_[tid];
    report_held(waiter);
    if (waiter.open.state != SCORCH_RUNNING) report(waiter, {.wait = open_part(waiter, now)}, Extent::so_far);
  }
}

void WaitJoiner::flush_lasting(Timestamp now) {
  constexpr Nanoseconds second = 1'000'000'000;
  if (now < next_flush_) return;
  next_flush_ = now + second / 4;
  for (auto& [tid, waiter] : waiters_) {
    const Timestamp since = waiter.open.since;
    const Timestamp reported_until = std::max(waiter.reported_until, since);
    if (waiter.open.state != SCORCH_BLOCKED || now < reported_until + std::max(second, (reported_until - since) / 4))
      continue;
    report_held(waiter);
    report(waiter, {.wait = open_part(waiter, now)}, Extent::so_far);
  }
}

void WaitJoiner::watch_for_long_waits(Nanoseconds length, Timestamp from, std::function<void(Pid)> visit) {
  long_wait_ = length;
  long_waits_from_ = from;
  on_long_wait_ = std::move(visit);
}

void WaitJoiner::check_length(Waiter& waiter, const scorch_wait& wait, Extent extent) {
  if (long_wait_ == 0 || wait.state == SCORCH_RUNNING) return;
  if (waiter.first_seen_at == 0) waiter.first_seen_at = wait.start - std::min<Timestamp>(wait.start, wait.ran);
  const Nanoseconds length = wait.end - wait.start;
  if (wait.state != SCORCH_BLOCKED || length < long_wait_) return;

  const Nanoseconds time_before = wait.start - std::min<Timestamp>(wait.start, waiter.first_seen_at);
  Nanoseconds& earlier_waits = waiter.long_waits[waiter.chain_of == wait.left_at ? boost::hash_value(waiter.chain) : 0];
  const records::WaitKind kind = waiter.chain_of == wait.left_at ? waiter.kind : records::WaitKind::unknown;
  // A new thread of a pool waits for work just as one for a request waits for a lock. The end of the wait counts.
  const bool has_yet_to_work =
      time_before < long_wait_ / 4 && (kind != records::WaitKind::lock || extent == Extent::so_far);
  const bool is_idle = kind != records::WaitKind::disk && kind != records::WaitKind::page_fault &&
                       (earlier_waits > time_before / 10 || has_yet_to_work);
  if (extent == Extent::whole) earlier_waits += length;
  if (is_idle || wait.start <= long_waits_from_) return;
  if (std::exchange(waiter.latest_long, wait.left_at) == wait.left_at) return;
  on_long_wait_(waiter.thread.tid);
}

}  // namespace scorch::waits
