// Turns what the kernel says of threads into counts per process and per time slice. Needs no kernel itself.
#pragma once

#include <map>
#include <span>
#include <string>
#include <unordered_map>

#include "sources/counting/counter_request.h"

namespace scorch::counting {

/// One record from the kernel. An "origin" is a thread that an event was opened on; all others inherited it.
struct TaskNote {
  /// `exit_notice` says only that a thread is exiting. Its counts follow as `thread_exit`, where the kernel sends them.
  enum class Kind : uint8_t { fork, rename, exit_notice, thread_exit, context_switch };

  Kind kind = Kind::fork;
  Timestamp time = 0;
  Pid pid = -1;
  Pid tid = -1;
  /// For a fork.
  Pid parent_pid = -1;
  Pid parent_tid = -1;
  /// For a rename.
  std::string name;
  /// For the last two kinds: the thread's own count so far, by the descriptor on `origin_tid` and `cpu`.
  size_t request = 0;
  Pid origin_tid = -1;
  int cpu = -1;
  Count count;
};

/// The books of one request. An origin's exit gives no record, so its share is the total less all that was reported:
/// the counts always add up to the total, even when records were lost.
class TaskLedger {
 public:
  TaskLedger(size_t index, const CounterRequest& request, CpuSpread spread, TaskCountSink sink);

  void add_origin(Pid pid, Pid tid, const std::string& name);
  /// In time order. Notes of other requests and of other processes are passed over.
  void add(const TaskNote& note);
  /// Reports the origins. `readings` are the final ones.
  void finish(std::span<const Reading> readings, Timestamp now);

  /// Whether descendants have exited and the kernel sent the counts of none. Linux 5.13 to 6.18 never do: they mark a
  /// task as gone before they would write its record.
  bool lacks_exit_counts() const { return has_exited_descendants_ && !has_exit_counts_; }

 private:
  struct Process {
    Pid origin_pid = -1;
    /// The exit records still due from its threads.
    uint64_t awaited = 0;
    Count sum;
  };
  struct Thread {
    /// By CPU, as of the last switch.
    std::map<int, uint64_t> values;
    uint64_t exit_records = 0;
    uint64_t exit_sum = 0;
  };

  void add_fork(const TaskNote& note);
  void add_process_share(const TaskNote& note);
  void add_switch(const TaskNote& note);
  void add_last_slice(const TaskNote& note);
  void report_slice(const TaskNote& note, int cpu, uint64_t value);

  size_t request_;
  bool at_exit_;
  bool at_switch_;
  bool follows_processes_;
  bool has_exited_descendants_ = false;
  bool has_exit_counts_ = false;
  CpuSpread spread_;
  TaskCountSink sink_;
  std::unordered_map<Pid, std::string> names_;
  std::unordered_map<Pid, Process> processes_;
  std::unordered_map<Pid, Thread> threads_;
  std::map<Pid, Count> reported_by_origin_pid_;
  std::map<Pid, uint64_t> sliced_by_origin_tid_;
};

}  // namespace scorch::counting
