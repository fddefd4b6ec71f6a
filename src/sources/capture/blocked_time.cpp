#include "sources/capture/blocked_time.h"

#include <algorithm>
#include <vector>

#include "perf/records/sideband.h"
#include "sources/capture/ring_layout.h"

namespace scorch::capture {

void BlockedTime::add_sample(EventId event, const records::Sample& sample, SampleSink& next) {
  if (event != event_) return next.add_sample(event, sample);
  const bool is_idle_or_gone = sample.tid <= 0 || exited_.contains(sample.tid);
  if (is_idle_or_gone) return;
  Wait& wait = waits_[sample.tid];
  wait.sample.clear();
  append_sample(attr_, sample, wait.sample);
  wait.since = sample.time;
}

bool BlockedTime::take_record(EventId event, records::RecordView record, SampleSink& next) {
  switch (record.type()) {
    case records::RecordType::context_switch:
    case records::RecordType::context_switch_cpu_wide:
      if (event == event_) take_switch(record, next);
      return event == event_;
    case records::RecordType::comm:
      // A thread that execs takes over the id of the main thread, which has just exited.
      if (const auto comm = parse_comm(record)) exited_.erase(comm->tid);
      return false;
    case records::RecordType::fork:
      if (const auto task = parse_task(record)) exited_.erase(task->tid);
      return false;
    case records::RecordType::exit:
      if (const auto task = parse_task(record)) note_exit(task->tid, ring_record_time(record));
      return false;
    default:
      return false;
  }
}

void BlockedTime::take_switch(records::RecordView record, SampleSink& next) {
  const auto wait = waits_.find(ring_record_tid(record));
  if (wait == waits_.end()) return;
  const bool resumes = (record.misc() & PERF_RECORD_MISC_SWITCH_OUT) == 0;
  // A thread that was preempted could have gone on running, so it is not blocked.
  const bool was_preempted = (record.misc() & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0;
  if (resumes) report(wait->second, ring_record_time(record), next);
  if (resumes || was_preempted) wait->second.since.reset();
}

void BlockedTime::note_exit(Pid tid, Timestamp time) {
  constexpr Nanoseconds longest_exit = 10'000'000'000;
  waits_.erase(tid);
  exited_[tid] = time;
  if (time < pruned_at_ + longest_exit) return;
  erase_if(exited_, [this](const auto& entry) { return entry.second < pruned_at_; });
  pruned_at_ = time;
}

void BlockedTime::flush(Timestamp now, SampleSink& next) {
  std::vector<Pid> waiting;
  for (const auto& [tid, wait] : waits_) {
    if (wait.since) waiting.push_back(tid);
  }
  std::ranges::sort(waiting);
  for (const Pid tid : waiting) {
    report(waits_[tid], now, next);
    waits_[tid].since = now;
  }
}

void BlockedTime::report(const Wait& wait, Timestamp until, SampleSink& next) const {
  records::Sample sample;
  if (!wait.since || until <= *wait.since) return;
  if (!parse_sample(attr_, records::RecordView(wait.sample.data()), sample)) return;
  sample.time = until;
  sample.period = until - *wait.since;
  next.add_sample(event_, sample);
}

}  // namespace scorch::capture
