#pragma once

#include <compare>
#include <map>
#include <vector>

#include "base/file.h"
#include "base/result.h"
#include "perf/kernel/target.h"

namespace scorch::counting {

/// Measures how long threads run on each CPU, and so for how long a counter of one kind of core could have counted.
/// It takes a descriptor for each thread and CPU.
class CpuTimers {
 public:
  /// A thread, and which of its descendants are taken with it.
  struct Subject {
    Pid tid = -1;
    bool inherit = false;
    bool inherit_thread = false;

    auto operator<=>(const Subject&) const = default;
  };
  /// By CPU.
  using Times = std::map<int, Nanoseconds>;

  /// Does nothing for a subject that it has already, or whose thread has gone.
  Result<> watch(const Subject& subject, Pid pid, bool starts_at_exec);
  void start() const;
  void stop() const;
  std::map<Subject, Times> read() const;

 private:
  struct Timer {
    FileDescriptor file;
    int cpu = -1;
    bool starts_at_exec = false;
  };
  std::map<Subject, std::vector<Timer>> timers_;
};

}  // namespace scorch::counting
