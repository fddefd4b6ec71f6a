// What a view of threads over time needs beyond the entries. All times are on the clock of `Metadata::first_sample`.
#pragma once

#include <vector>

#include "base/ids.h"

namespace scorch::profile {

/// See `Detail::history`. The runs and the path may be of threads that a filter has left out.
struct History {
  /// A part of a thread's life between two of the waits that were kept.
  struct Run {
    Pid pid = -1;
    Pid tid = -1;
    Timestamp start = 0;
    Timestamp end = 0;
    /// The rest of it went to waits that were too short to keep.
    Nanoseconds ran = 0;
  };

  /// A part of the critical path that lies in one thread.
  struct PathStep {
    Pid pid = -1;
    Pid tid = -1;
    Timestamp start = 0;
    Timestamp end = 0;
    bool is_guessed = false;
  };

  /// What a process has in use from this time on, as its sampled blocks tell.
  struct HeapLevel {
    Pid pid = -1;
    Timestamp time = 0;
    uint64_t bytes = 0;
  };

  std::vector<Run> runs;
  /// These two are in time order.
  std::vector<PathStep> critical_path;
  std::vector<HeapLevel> heap;
};

}  // namespace scorch::profile
