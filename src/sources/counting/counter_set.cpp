#include "sources/counting/counter_set.h"

#include <unistd.h>

#include <algorithm>

#include "perf/kernel/event_clock.h"
#include "perf/kernel/open_event.h"
#include "sources/counting/group_opener.h"

namespace scorch::counting {

Result<CounterSet> CounterSet::open(std::span<const CounterRequest> requests, Pid command_pid,
                                    const TaskCountSink& sink) {
  CounterSet set;
  for (size_t first = 0, end = 0; first < requests.size(); first = end) {
    for (end = first + 1; end < requests.size() && requests[end].event.follows_leader;) {
      ++end;
    }
    SCORCH_TRY(GroupOpener(set, requests.subspan(first, end - first), command_pid).open(sink));
  }
  std::ranges::stable_sort(set.descriptors_, {}, &Descriptor::request);
  return set;
}

void CounterSet::start() {
  for (const Leader& leader : leaders_) {
    if (!leader.starts_at_exec) kernel::enable_event(leader.descriptor);
  }
}

void CounterSet::stop() {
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
  std::vector<Reading> readings = read();
  const Timestamp now = kernel::event_time_now();
  for (TaskLedger& ledger : ledgers_) {
    ledger.finish(readings, now);
  }
  ledgers_.clear();
  return readings;
}

std::vector<Count> sum_by_request(std::span<const Reading> readings, size_t request_count) {
  std::vector<Count> sums(request_count);
  for (const Reading& reading : readings) {
    sums[reading.request] += reading.count;
  }
  return sums;
}

}  // namespace scorch::counting
