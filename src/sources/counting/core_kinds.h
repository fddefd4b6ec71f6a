// Counting on a hybrid processor, where an event has a counter, a part, for each kind of core.
//
// The kernel calls a thread's counter enabled wherever the thread runs, and running only on the counter's own kind of
// core. That looks just like taking turns on the hardware, but the time on other kinds calls for no scaling.
#pragma once

#include <map>
#include <span>
#include <utility>
#include <vector>

#include "sources/counting/counter_request.h"

namespace scorch::counting {

/// For each counter, the index of the first part of its sum, or its own index if it is in none.
std::vector<size_t> first_parts(std::span<const Counter> counters);

/// Which counters add up across the kinds of core.
class CoreSums {
 public:
  CoreSums() = default;
  explicit CoreSums(std::span<const Counter> counters);

  /// Parts make no sum if only some of them could be opened, since it would pass for the whole.
  bool is_summed(size_t request) const { return places_[request].is_summed; }
  /// Whether its sum has a part on every kind of core.
  bool is_complete(size_t request) const { return places_[request].is_complete; }
  /// The first part of its sum, or else the request itself.
  size_t first_part(size_t request) const { return places_[request].first; }
  size_t part_count(size_t request) const { return places_[first_part(request)].part_count; }

 private:
  struct Place {
    size_t first = 0;
    size_t part_count = 0;
    bool is_summed = false;
    bool is_complete = false;
  };
  std::vector<Place> places_;
};

/// For times that come from different descriptors, which are started and read one after another: `running` if
/// `enabled` is hardly longer, and otherwise `enabled`.
Nanoseconds without_skew(Nanoseconds enabled, Nanoseconds running);

/// Takes the counts of one thread on all kinds of core, and leaves each its share of `enabled`. Time in which none of
/// them ran was lost to taking turns, and is shared in proportion.
void share_enabled_time(std::span<Count* const> parts);

/// Passes on one TaskCount for each process and sum, in place of one for each part.
class TaskCountAdder {
 public:
  explicit TaskCountAdder(TaskCountSink sink) : sink_(std::move(sink)) {}

  /// Call it before the first count.
  void prepare(std::span<const Counter> counters);
  void add(TaskCount task);
  /// Passes on the sums that still lack a part, whose record was lost.
  void flush();

 private:
  void pass_on(std::span<TaskCount> parts) const;

  TaskCountSink sink_;
  CoreSums sums_;
  std::vector<bool> is_on_core_kind_;
  std::map<std::pair<size_t, Pid>, std::vector<TaskCount>> waiting_;
};

}  // namespace scorch::counting
