#include "sources/counting/counter_set.h"

#include <unistd.h>

#include <algorithm>

#include "perf/kernel/event_clock.h"
#include "perf/kernel/open_event.h"
#include "sources/counting/group_opener.h"

namespace scorch::counting {
namespace {

CpuTimers::Subject subject_of(const kernel::EventSpec& event, const kernel::Placement& place) {
  return {.tid = place.tid, .inherit = event.attr.inherit != 0, .inherit_thread = event.attr.inherit_thread != 0};
}

}  // namespace

Result<CounterSet> CounterSet::open(std::span<const CounterRequest> requests, Pid command_pid,
                                    const TaskCountSink& sink) {
  CounterSet set;
  set.task_adder_ = std::make_unique<TaskCountAdder>(sink);
  TaskCountSink add_task;
  if (sink) add_task = [adder = set.task_adder_.get()](const TaskCount& task) { adder->add(task); };
  for (size_t first = 0, end = 0; first < requests.size(); first = end) {
    for (end = first + 1; end < requests.size() && requests[end].event.follows_leader;) {
      ++end;
    }
    SCORCH_TRY(GroupOpener(set, requests.subspan(first, end - first), command_pid).open(add_task));
  }
  std::ranges::stable_sort(set.descriptors_, {}, &Descriptor::request);
  set.core_sums_ = CoreSums(set.counters_);
  set.task_adder_->prepare(set.counters_);
  SCORCH_TRY(set.time_core_kinds(command_pid));
  return set;
}

/// Timers make each fork of the target a little slower, so a few complete sums go without. They hardly ever take
/// turns, and their parts tell between them whether they did.
Result<> CounterSet::time_core_kinds(Pid command_pid) {
  std::map<std::string, size_t> counters_by_pmu;
  bool may_take_turns = false;
  for (const Counter& counter : counters_) {
    if (!counter.event.core_kind || counter.unsupported) continue;
    may_take_turns |= ++counters_by_pmu[counter.event.pmu] > kernel::counters_of_any_pmu;
  }
  for (const Descriptor& descriptor : descriptors_) {
    const kernel::EventSpec& event = counters_[descriptor.request].event;
    const kernel::Placement& place = descriptor.place;
    if (place.tid < 0 || !event.core_kind || counters_[descriptor.request].spread.never_scaled) continue;
    if (!may_take_turns && core_sums_.is_complete(descriptor.request)) continue;
    SCORCH_TRY(cpu_timers_.watch(subject_of(event, place), place.pid, place.tid == command_pid));
  }
  return {};
}

void CounterSet::start() {
  for (const Leader& leader : leaders_) {
    if (!leader.starts_at_exec) kernel::enable_event(leader.descriptor);
  }
  // The timers start last, and are stopped and read first, so that they never suggest that a counter missed some time.
  cpu_timers_.start();
}

void CounterSet::stop() {
  cpu_timers_.stop();
  for (const Leader& leader : leaders_) {
    kernel::disable_event(leader.descriptor);
  }
}

std::optional<kernel::TargetRun::Ending> CounterSet::wait(kernel::TargetRun& run,
                                                          kernel::TargetRun::Clock::time_point deadline) {
  using Clock = kernel::TargetRun::Clock;
  if (ledgers_.empty()) return run.wait(deadline);
  for (;;) {
    const auto ending = run.wait(std::min(deadline, Clock::now() + std::chrono::milliseconds(10)));
    if (ending) return ending;
    deliver_task_counts();
    if (Clock::now() >= deadline) return std::nullopt;
  }
}

void CounterSet::deliver_task_counts() {
  for (const TaskNote& note : rings_.drain(kernel::event_time_now())) {
    for (TaskLedger& ledger : ledgers_) {
      ledger.add(note);
    }
  }
}

std::vector<Reading> CounterSet::read() const {
  const CpuTimes times = cpu_timers_.read();
  return limit_to_core_kinds(read_descriptors(), times);
}

std::vector<Reading> CounterSet::limit_to_core_kinds(std::vector<Reading> readings, const CpuTimes& times) const {
  std::map<std::pair<size_t, Pid>, std::vector<Count*>> untimed_sums;
  for (Reading& reading : readings) {
    const kernel::EventSpec& event = counters_[reading.request].event;
    if (reading.place.tid < 0 || !event.core_kind || counters_[reading.request].spread.never_scaled) continue;
    const auto timed = times.find(subject_of(event, reading.place));
    if (timed == times.end()) {
      untimed_sums[{core_sums_.first_part(reading.request), reading.place.tid}].push_back(&reading.count);
      continue;
    }
    Nanoseconds on_own_kind = 0;
    for (const auto& [cpu, time] : timed->second) {
      if (kernel::opens_at(event, {.cpu = cpu})) on_own_kind += time;
    }
    reading.count.enabled = without_skew(on_own_kind, reading.count.running);
  }
  for (const auto& [sum, parts] : untimed_sums) {
    share_enabled_time(parts);
  }
  return readings;
}

std::vector<Reading> CounterSet::read_descriptors() const {
  std::vector<Reading> readings;
  for (const Descriptor& descriptor : descriptors_) {
    Count count;
    if (::read(descriptor.file.get(), &count, sizeof count) != sizeof count) count = {};
    const kernel::Placement& place = descriptor.place;
    const bool same_thread = place.tid >= 0 && !readings.empty() && readings.back().request == descriptor.request &&
                             readings.back().place.tid == place.tid;
    if (!same_thread) readings.push_back({descriptor.request, place, {}});
    readings.back().count += count;
  }
  for (Reading& reading : readings) {
    if (reading.place.tid < 0) continue;
    reading.place.cpu = -1;
    reading.count = counters_[reading.request].spread.settle(reading.count);
  }
  return readings;
}

std::vector<Reading> CounterSet::finish() {
  deliver_task_counts();
  const CpuTimes times = cpu_timers_.read();
  std::vector<Reading> readings = read_descriptors();
  const Timestamp now = kernel::event_time_now();
  for (TaskLedger& ledger : ledgers_) {
    ledger.finish(readings, now);
    lacks_exit_counts_ |= ledger.lacks_exit_counts();
  }
  ledgers_.clear();
  task_adder_->flush();
  return limit_to_core_kinds(std::move(readings), times);
}

std::optional<std::string> CounterSet::missing_exit_counts() const {
  if (!lacks_exit_counts_ || overflowed()) return std::nullopt;
  return "this kernel does not report a process's counts at its exit, which is a fault of Linux 5.13 to 6.18. They are "
         "part of the target's last row, and the totals are right. To split an event by process here, use 'scorch "
         "record -e EVENT' and 'scorch report --sort pid,comm'.";
}

std::vector<Count> CounterSet::sum_by_event(std::span<const Reading> readings) const {
  std::vector<Count> sums(counters_.size());
  for (const Reading& reading : readings) {
    sums[core_sums_.first_part(reading.request)] += reading.count;
  }
  return sums;
}

}  // namespace scorch::counting
