#include "sources/recorder/target_watch.h"

#include <algorithm>
#include <bit>

#include "perf/kernel/proc.h"

namespace scorch::recorder {

TargetWatch::TargetWatch(const kernel::Target& target, Pid command_pid) {
  const kernel::Proc proc;
  std::vector<Pid> threads = target.pids;
  threads.insert(threads.end(), target.tids.begin(), target.tids.end());
  if (target.is_command()) threads.push_back(command_pid);
  for (const Pid tid : threads) {
    const Nanoseconds time = proc.run_queue_time(tid).value_or(0);
    run_queue_times_.push_back({tid, time, time});
  }
  if (!target.pids.empty() && !target.with_children) {
    for (const Pid pid : proc.descendants(target.pids)) {
      if (const auto time = proc.cpu_time(pid)) children_times_.push_back({pid, *time, *time});
    }
  }
  // A command does not run yet, and one later look may catch it just as it wakes.
  always_runnable_ = target.attaches();
  look();
}

void TargetWatch::tick() {
  if (std::has_single_bit(++ticks_)) look();
}

void TargetWatch::look() {
  const kernel::Proc proc;
  for (Total& child : children_times_) {
    child.latest = std::max(child.latest, proc.cpu_time(child.id).value_or(0));
  }
  std::vector<kernel::ThreadStatus> living;
  for (Total& thread : run_queue_times_) {
    thread.latest = std::max(thread.latest, proc.run_queue_time(thread.id).value_or(0));
    if (auto status = proc.status(thread.id); status && !status->is_zombie) living.push_back(std::move(*status));
  }
  if (living.empty()) return;
  if (std::ranges::none_of(living, &kernel::ThreadStatus::is_runnable)) always_runnable_ = false;
  was_stopped_ = std::ranges::any_of(living, &kernel::ThreadStatus::is_stopped);
}

TargetActivity TargetWatch::finish() {
  look();
  TargetActivity activity{.was_always_runnable = always_runnable_, .was_stopped = was_stopped_};
  for (const Total& child : children_times_) {
    activity.unsampled_children_time += child.latest - child.first;
  }
  for (const Total& thread : run_queue_times_) {
    activity.run_queue_time += thread.latest - thread.first;
  }
  return activity;
}

}  // namespace scorch::recorder
