#pragma once

#include <vector>

#include "perf/kernel/target.h"

namespace scorch::recorder {

/// What a target did apart from what was sampled, for explaining a recording with few samples.
struct TargetActivity {
  /// Used by the descendants that already ran at the start, and so were not sampled. It is a rough figure.
  Nanoseconds unsampled_children_time = 0;
  /// How long its main threads waited for a CPU.
  Nanoseconds run_queue_time = 0;
  bool was_always_runnable = false;
  /// By a signal or a debugger, when it was last seen.
  bool was_stopped = false;
};

/// Looks at a target in /proc now and then. Used by one thread at a time.
class TargetWatch {
 public:
  TargetWatch(const kernel::Target& target, Pid command_pid);

  /// Looks ever less often, so that a long recording pays almost nothing. What exits is known from the last look.
  void tick();
  /// Looks a last time.
  TargetActivity finish();

 private:
  /// A time that the kernel adds up for a process or a thread, at the first look and at the latest.
  struct Total {
    Pid id = 0;
    Nanoseconds first = 0;
    Nanoseconds latest = 0;
  };

  void look();

  std::vector<Total> run_queue_times_;
  std::vector<Total> children_times_;
  uint64_t ticks_ = 0;
  bool always_runnable_ = false;
  bool was_stopped_ = false;
};

}  // namespace scorch::recorder
