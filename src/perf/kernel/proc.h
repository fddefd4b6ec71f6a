// What /proc says of running processes. They come and go meanwhile, so whatever cannot be read is simply absent.
#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"
#include "base/module.h"

namespace scorch::kernel {

struct ThreadStatus {
  std::string name;
  Pid pid = 0;
  Pid parent_pid = 0;
  /// It has exited and waits to be reaped, as a main thread does when it leaves before the others.
  bool is_zombie = false;
  /// By a signal or a debugger.
  bool is_stopped = false;
  /// It runs, or waits only for a CPU.
  bool is_runnable = false;
  uint32_t user = 0;
  /// Bit N - 1 stands for signal N.
  uint64_t ignored_signals = 0;
};

/// A line of /proc/PID/maps.
struct ProcMapping {
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t offset = 0;
  /// PROT_* and MAP_SHARED or MAP_PRIVATE.
  uint32_t protection = 0;
  uint32_t flags = 0;
  Inode inode;
  /// Empty for anonymous memory.
  std::string path;
};

class Proc {
 public:
  explicit Proc(std::string root = "/proc") : root_(std::move(root)) {}

  /// Both in ascending order.
  std::vector<Pid> processes() const;
  std::vector<Pid> threads(Pid pid) const;

  /// The processes below `ancestors`, leaving out the caller and those below it.
  std::vector<Pid> descendants(std::span<const Pid> ancestors) const;

  /// `parents`, and those of their descendants that are not in `earlier`, which `processes` gave. Parents come first.
  std::vector<Pid> with_children_since(const std::set<Pid>& parents, std::span<const Pid> earlier) const;

  /// Of a process and the children that it has waited for, in steps of a clock tick.
  std::optional<Nanoseconds> cpu_time(Pid pid) const;
  /// How long a thread has waited for a CPU in all. A wait counts only once it is over.
  std::optional<Nanoseconds> run_queue_time(Pid tid) const;

  std::optional<ThreadStatus> status(Pid tid) const;
  /// The name of a process's main thread.
  std::optional<std::string> name(Pid pid) const;
  /// The start of a process's arguments, each of which ends in a zero. Empty for a kernel thread, a zombie, and in the
  /// middle of an exec. It waits for as long as the process holds the lock on its memory.
  std::optional<std::string> arguments(Pid pid, size_t most_bytes) const;
  /// Read through whichever thread still has them.
  std::vector<ProcMapping> mappings(Pid pid) const;

  bool thread_is_alive(Pid tid) const;
  bool process_is_alive(Pid pid) const;

  /// A number under sys/, such as "kernel/perf_event_paranoid".
  std::optional<int64_t> setting(std::string_view name) const;

 private:
  std::string root_;
};

}  // namespace scorch::kernel
