// The counting engine. Used by one thread, in this order:
//
//   run = TargetRun::prepare(target);  counters = CounterSet::open(requests, run->command_pid(), sink);
//   counters.start();  run->start();
//   while (!counters.wait(*run, next_interval)) counters.read();
//   counters.stop();  run->finish();  counters.finish();
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "perf/kernel/target_run.h"
#include "sources/counting/core_kinds.h"
#include "sources/counting/counter_request.h"
#include "sources/counting/cpu_timers.h"
#include "sources/counting/task_ledger.h"
#include "sources/counting/task_rings.h"

namespace scorch::counting {

class CounterSet {
 public:
  /// An event that the machine lacks is no error: see `Counter::unsupported`. Any other refusal is.
  static Result<CounterSet> open(std::span<const CounterRequest> requests, Pid command_pid,
                                 const TaskCountSink& sink = {});

  /// One for each request, in order.
  const std::vector<Counter>& counters() const { return counters_; }

  /// A command's counters start by themselves, at its exec.
  void start();
  void stop();

  /// `run.wait(deadline)`, which meanwhile passes TaskCounts to the sink.
  std::optional<kernel::TargetRun::Ending> wait(kernel::TargetRun& run, kernel::TargetRun::Clock::time_point deadline);
  /// For a caller with a loop of its own, which then calls this every 10 ms or so.
  void deliver_task_counts();

  const CoreSums& core_sums() const { return core_sums_; }

  /// Totals since the start. Every call gives the same places in the same order. A thread's counter for one kind of
  /// core counts as enabled only while the thread was on that kind.
  std::vector<Reading> read() const;
  /// The last TaskCounts, and the final readings.
  std::vector<Reading> finish();

  /// For each request, the sum over all places. The first part of a sum has those of all kinds of core.
  std::vector<Count> sum_by_event(std::span<const Reading> readings) const;

  /// Whether records did not fit a ring. Their counts are part of a later slice, or of the target's own process.
  bool overflowed() const { return rings_.overflowed(); }
  /// After `finish`: a warning if this kernel kept back the counts of descendants that exited, or else nothing.
  std::optional<std::string> missing_exit_counts() const;

 private:
  friend class GroupOpener;

  struct Descriptor {
    FileDescriptor file;
    size_t request = 0;
    kernel::Placement place;
  };
  struct Leader {
    int descriptor = -1;
    bool starts_at_exec = false;
  };

  using CpuTimes = std::map<CpuTimers::Subject, CpuTimers::Times>;

  Result<> time_core_kinds(Pid command_pid);
  std::vector<Reading> read_descriptors() const;
  std::vector<Reading> limit_to_core_kinds(std::vector<Reading> readings, const CpuTimes& times) const;

  std::vector<Counter> counters_;
  CoreSums core_sums_;
  CpuTimers cpu_timers_;
  /// The ledgers point to it, so it must stay where it is when the set moves.
  std::unique_ptr<TaskCountAdder> task_adder_;
  /// By request, then by thread.
  std::vector<Descriptor> descriptors_;
  std::vector<FileDescriptor> switch_events_;
  /// By CPU: an event that only keeps the clocks of cgroups going.
  std::map<int, FileDescriptor> cgroup_clocks_;
  std::vector<Leader> leaders_;
  TaskRings rings_;
  std::vector<TaskLedger> ledgers_;
  bool lacks_exit_counts_ = false;
};

}  // namespace scorch::counting
