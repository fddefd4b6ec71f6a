// Follows wake-ups back from the end of a thread, and finds the time that delayed that end.
//
// Going back in time, the path stays on a thread until that was blocked. If another recorded thread ended the wait, the
// path goes on in that one, from the moment of the wake-up. A wait that a timer, a device or a stranger ended is itself
// on the path. At the start of a thread, the path goes on in the thread that forked it.
#pragma once

#include "base/result.h"
#include "sources/ingest/timeline/timeline.h"

namespace scorch::ingest {

struct CriticalPath {
  /// In time order, each starting where the one before it ends.
  std::vector<Stretch> stretches;
  /// The wake-ups on it whose wakers are not recorded, and had to be guessed. In time order.
  std::vector<Timestamp> guesses;
};

/// With a `tid` of 0, the path ends with the recorded command, or without one with the thread that ran last. Otherwise
/// it ends with that thread, but no later than `latest`.
Result<CriticalPath> find_critical_path(const Timeline& timeline, Pid tid, Timestamp latest);

}  // namespace scorch::ingest
