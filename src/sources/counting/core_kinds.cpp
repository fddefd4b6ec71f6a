#include "sources/counting/core_kinds.h"

#include <algorithm>

#include "perf/kernel/core_kinds.h"

namespace scorch::counting {

std::vector<size_t> first_parts(std::span<const Counter> counters) {
  std::vector<kernel::EventSpec> events(counters.size());
  std::ranges::transform(counters, events.begin(), &Counter::event);
  return kernel::first_parts(events);
}

CoreSums::CoreSums(std::span<const Counter> counters) : places_(counters.size()) {
  const std::vector<size_t> firsts = first_parts(counters);
  std::vector<bool> is_mixed(counters.size());
  for (size_t request = 0; request < counters.size(); ++request) {
    const size_t first = firsts[request];
    if (counters[request].unsupported.has_value() != counters[first].unsupported.has_value()) is_mixed[first] = true;
  }
  for (size_t request = 0; request < counters.size(); ++request) {
    const kernel::EventSpec& event = counters[request].event;
    Place& place = places_[request];
    place.is_summed = !event.common_name.empty() && !is_mixed[firsts[request]];
    place.is_complete = place.is_summed && !event.misses_core_kinds;
    place.first = place.is_summed ? firsts[request] : request;
    ++places_[place.first].part_count;
  }
}

Nanoseconds without_skew(Nanoseconds enabled, Nanoseconds running) {
  constexpr Nanoseconds most_skew = 1'000'000;
  return enabled > running + std::min(most_skew, enabled / 100) ? enabled : running;
}

void share_enabled_time(std::span<Count* const> parts) {
  // When a child exits, many kernels drop the time that its counters have been waiting, so the longest is the truest.
  Count whole;
  for (const Count* part : parts) {
    whole.enabled = std::max(whole.enabled, part->enabled);
    whole.running += part->running;
  }
  whole.enabled = without_skew(whole.enabled, whole.running);
  for (Count* part : parts) {
    whole.raw = part->running;
    part->enabled = whole.scaled().value_or(whole.enabled / parts.size());
  }
}

void TaskCountAdder::prepare(std::span<const Counter> counters) {
  sums_ = CoreSums(counters);
  for (const Counter& counter : counters) {
    is_on_core_kind_.push_back(counter.event.core_kind.has_value());
  }
}

void TaskCountAdder::add(TaskCount task) {
  task.request = sums_.first_part(task.request);
  // A stay on a CPU is on one kind of core.
  if (!is_on_core_kind_[task.request] || task.kind == TaskCount::Kind::time_slice) return sink_(task);

  const std::pair key(task.request, task.pid);
  std::vector<TaskCount>& parts = waiting_[key];
  parts.push_back(std::move(task));
  if (parts.size() < sums_.part_count(key.first)) return;
  pass_on(parts);
  waiting_.erase(key);
}

void TaskCountAdder::flush() {
  for (auto& [key, parts] : waiting_) {
    pass_on(parts);
  }
  waiting_.clear();
}

void TaskCountAdder::pass_on(std::span<TaskCount> parts) const {
  TaskCount sum = parts.back();
  std::vector<Count*> counts;
  for (TaskCount& part : parts) {
    counts.push_back(&part.count);
  }
  share_enabled_time(counts);
  sum.count = {};
  for (const Count* count : counts) {
    sum.count += *count;
  }
  // Without all the kinds, nothing tells how long this one process ran on the others.
  const bool has_all_kinds = sums_.is_complete(sum.request) && parts.size() == sums_.part_count(sum.request);
  if (!has_all_kinds) sum.count.enabled = sum.count.running;
  sink_(sum);
}

}  // namespace scorch::counting
