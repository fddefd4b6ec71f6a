#pragma once

#include <span>
#include <vector>

#include "sources/counting/counter_set.h"

namespace scorch::counting {

/// Opens one group of requests, or a lone one, in every place of its target, and adds it to a CounterSet.
class GroupOpener {
 public:
  GroupOpener(CounterSet& set, std::span<const CounterRequest> group, Pid command_pid);

  Result<> open(const TaskCountSink& sink);

 private:
  const CounterRequest& lead() const { return group_.front(); }
  Counter& counter(size_t member) { return set_.counters_[first_ + member]; }
  bool starts_at_exec(const kernel::Placement& place) const;
  void set_following(perf_event_attr& attr) const;

  Result<std::vector<kernel::Placement>> find_places();
  Result<> open_at(const kernel::Placement& place);
  void start_cgroup_clocks(const kernel::Placement& place);
  Result<int> open_switch_event(const kernel::Placement& place);
  Result<FileDescriptor> open_member(size_t member, const kernel::Placement& place, int leader);
  Result<> add_member(size_t member, const kernel::Placement& place, int& leader);
  void settle(size_t member, std::span<const kernel::Placement> places, const TaskCountSink& sink);

  CounterSet& set_;
  std::span<const CounterRequest> group_;
  /// The index of the group's first request.
  size_t first_;
  Pid command_pid_;
  kernel::Target target_;
  bool tracks_tasks_ = false;
  /// Whether each member has opened somewhere, which fixes its attributes.
  std::vector<bool> opened_;
};

}  // namespace scorch::counting
