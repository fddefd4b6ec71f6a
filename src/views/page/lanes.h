// What the page shows over time: a lane for each thread, its runs, the critical path and the heap.
#pragma once

#include <map>

#include "model/profile/profile.h"
#include "views/page/packed_table.h"

namespace scorch::page {

/// A thread stands in a profile once for each name and program that it had. It has one lane for all of them.
class Lanes {
 public:
  /// The profile must outlive it.
  explicit Lanes(const profile::Profile& profile);

  uint32_t of(profile::ThreadId thread) const { return lane_of_thread_[thread]; }
  /// The page counts time from the first thing that it shows, which may be the start of a wait.
  Nanoseconds since_origin(Timestamp time) const { return time - std::min(time, origin_); }
  /// The start of the time step in which the entry lies.
  Nanoseconds time_of(const profile::Entry& entry) const { return since_origin(first_step_ + entry.time); }

  /// The fields "origin", "threads", "lanes", "runs", "criticalPath" and "heap".
  void write(JsonWriter& json, Pieces& pieces) const;

 private:
  void write_history(JsonWriter& json, Pieces& pieces) const;

  const profile::Profile& profile_;
  /// By the ids of the process and of the thread.
  std::map<std::pair<Pid, Pid>, uint32_t> lanes_;
  IdVector<profile::ThreadId, uint32_t> lane_of_thread_;
  Timestamp first_step_ = 0;
  Timestamp origin_ = 0;
};

}  // namespace scorch::page
