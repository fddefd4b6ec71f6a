#include "sources/counting/task_ledger.h"

#include <algorithm>

namespace scorch::counting {

TaskLedger::TaskLedger(size_t index, const CounterRequest& request, CpuSpread spread, TaskCountSink sink)
    : request_(index),
      at_exit_(request.at_exit),
      at_switch_(request.at_switch),
      follows_processes_(request.target.inherit),
      spread_(spread),
      sink_(std::move(sink)) {}

void TaskLedger::add_origin(Pid pid, Pid tid, const std::string& name) {
  processes_[pid].origin_pid = pid;
  names_[tid] = name;
  names_.try_emplace(pid, name);
}

void TaskLedger::add(const TaskNote& note) {
  switch (note.kind) {
    case TaskNote::Kind::fork:
      return add_fork(note);
    case TaskNote::Kind::rename:
      names_[note.tid] = note.name;
      return;
    case TaskNote::Kind::exit_notice:
      if (const auto process = processes_.find(note.pid); process != processes_.end()) {
        has_exited_descendants_ |= process->second.origin_pid != note.pid;
      }
      return;
    case TaskNote::Kind::thread_exit:
      if (note.request != request_) return;
      has_exit_counts_ = true;
      if (at_switch_) add_last_slice(note);
      return add_process_share(note);
    case TaskNote::Kind::context_switch:
      if (note.request == request_) add_switch(note);
      return;
  }
}

void TaskLedger::add_fork(const TaskNote& note) {
  std::string name = names_[note.parent_tid];
  names_[note.tid] = std::move(name);
  if (note.pid == note.tid) {
    const auto parent = processes_.find(note.parent_pid);
    if (!follows_processes_ || parent == processes_.end()) return;
    const Pid origin_pid = parent->second.origin_pid;
    processes_[note.pid] = {.origin_pid = origin_pid, .awaited = 0, .sum = {}};
  }
  if (const auto process = processes_.find(note.pid); process != processes_.end()) {
    process->second.awaited += spread_.descriptors;
  }
}

void TaskLedger::add_process_share(const TaskNote& note) {
  const auto found = processes_.find(note.pid);
  if (found == processes_.end() || found->second.origin_pid == note.pid) return;
  Process& process = found->second;
  process.sum += note.count;
  if (--process.awaited > 0) return;

  const Count count = spread_.settle(process.sum);
  reported_by_origin_pid_[process.origin_pid] += count;
  processes_.erase(found);
  if (at_exit_)
    sink_({.request = request_, .pid = note.pid, .time = note.time, .name = names_[note.pid], .count = count});
}

void TaskLedger::add_switch(const TaskNote& note) {
  uint64_t& last = threads_[note.tid].values[note.cpu];
  const uint64_t value = note.count.raw - std::min(last, note.count.raw);
  last = note.count.raw;
  report_slice(note, note.cpu, value);
}

void TaskLedger::add_last_slice(const TaskNote& note) {
  Thread& thread = threads_[note.tid];
  thread.exit_sum += note.count.raw - std::min(thread.values[note.cpu], note.count.raw);
  if (++thread.exit_records < spread_.descriptors) return;
  report_slice(note, -1, thread.exit_sum);
  threads_.erase(note.tid);
}

void TaskLedger::report_slice(const TaskNote& note, int cpu, uint64_t value) {
  sliced_by_origin_tid_[note.origin_tid] += value;
  sink_({.kind = TaskCount::Kind::time_slice,
         .request = request_,
         .pid = note.pid,
         .tid = note.tid,
         .cpu = cpu,
         .time = note.time,
         .name = names_[note.tid],
         .count = {.raw = value}});
}

void TaskLedger::finish(std::span<const Reading> readings, Timestamp now) {
  std::map<Pid, Count> totals;
  for (const Reading& reading : readings) {
    if (reading.request != request_) continue;
    const Pid tid = reading.place.tid;
    totals[reading.place.pid] += reading.count;
    const uint64_t rest = reading.count.raw - std::min(reading.count.raw, sliced_by_origin_tid_[tid]);
    if (at_switch_ && rest > 0)
      report_slice({.time = now, .pid = reading.place.pid, .tid = tid, .origin_tid = tid}, -1, rest);
  }
  if (!at_exit_) return;
  for (const auto& [pid, total] : totals) {
    const Pid origin = pid;
    const bool others_remain = std::ranges::any_of(
        processes_, [&](const auto& entry) { return entry.first != origin && entry.second.origin_pid == origin; });
    sink_({.request = request_,
           .pid = pid,
           .time = now,
           .name = names_[pid],
           .count = total - reported_by_origin_pid_[pid],
           .includes_descendants = others_remain});
  }
}

}  // namespace scorch::counting
