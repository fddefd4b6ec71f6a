// What the counting engine is asked, and what it answers.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "perf/kernel/event_spec.h"
#include "perf/kernel/target.h"
#include "sources/counting/count.h"

namespace scorch::counting {

/// One event to count. The members of a group take all but `event` from their leader.
struct CounterRequest {
  kernel::EventSpec event;
  /// Each event has its own, so that some count a process while others count the system.
  kernel::Target target;
  /// Where `target.inherit` is off: still follow new threads, only no new processes.
  bool follows_threads = false;
  /// Where `target` names running threads: count its command as well.
  bool counts_command_too = false;
  /// These two give TaskCounts, and need a target of threads.
  bool at_exit = false;
  bool at_switch = false;
};

/// What became of a request.
struct Counter {
  /// As opened: its name ends in ":u" if the kernel's share had to be left out.
  kernel::EventSpec event;
  /// Why this machine or user cannot count it. Then it has no readings.
  std::optional<std::string> unsupported;
  bool left_out_kernel = false;
  CpuSpread spread;
};

/// The count so far of one request in one place: a thread with all that it started, a CPU, or a cgroup on a CPU.
struct Reading {
  size_t request = 0;
  kernel::Placement place;
  Count count;
};

struct TaskCount {
  enum class Kind : uint8_t {
    /// All threads of a process, from start to exit. The target's own processes come last, when counting ends.
    process,
    /// One stay of a thread on a CPU. Its count is never scaled.
    time_slice,
  };

  Kind kind = Kind::process;
  size_t request = 0;
  Pid pid = -1;
  /// For a time slice only.
  Pid tid = -1;
  /// -1 also for a thread's last slice, which ends with its exit and not with a switch.
  int cpu = -1;
  /// On CLOCK_MONOTONIC.
  Timestamp time = 0;
  std::string name;
  Count count;
  /// Descendants still ran when counting ended, or the kernel did not report their counts, so this one's has them.
  bool includes_descendants = false;
};

using TaskCountSink = std::function<void(const TaskCount&)>;

}  // namespace scorch::counting
