#include "sources/capture/blocked_time.h"

#include <algorithm>
#include <vector>

namespace scorch::capture {

void BlockedTime::switching_out(const records::Sample& sample) {
  const bool is_idle_or_gone = sample.tid <= 0 || exited_.contains(sample.tid);
  if (is_idle_or_gone) return;
  Wait& wait = waits_[sample.tid];
  wait.sample.clear();
  append_sample(attr_, sample, wait.sample);
  wait.since = sample.time;
}

void BlockedTime::preempted(Pid tid) {
  if (const auto wait = waits_.find(tid); wait != waits_.end()) wait->second.since.reset();
}

void BlockedTime::switched_in(Pid tid, Timestamp time) {
  const auto wait = waits_.find(tid);
  if (wait == waits_.end()) return;
  report(wait->second, time);
  wait->second.since.reset();
}

void BlockedTime::exited(Pid tid, Timestamp time) {
  constexpr Nanoseconds longest_exit = 10'000'000'000;
  waits_.erase(tid);
  exited_[tid] = time;
  if (time < pruned_at_ + longest_exit) return;
  erase_if(exited_, [this](const auto& entry) { return entry.second < pruned_at_; });
  pruned_at_ = time;
}

void BlockedTime::cut_at(Timestamp time) {
  std::vector<Pid> waiting;
  for (const auto& [tid, wait] : waits_) {
    if (wait.since) waiting.push_back(tid);
  }
  std::ranges::sort(waiting);
  for (const Pid tid : waiting) {
    report(waits_[tid], time);
    waits_[tid].since = time;
  }
}

void BlockedTime::report(const Wait& wait, Timestamp until) {
  records::Sample sample;
  if (!wait.since || until <= *wait.since) return;
  if (!parse_sample(attr_, records::RecordView(wait.sample.data()), sample)) return;
  sample.time = until;
  sample.period = until - *wait.since;
  on_wait_(sample);
}

}  // namespace scorch::capture
