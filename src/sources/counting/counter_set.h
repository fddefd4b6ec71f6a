// The counting engine. Used by one thread, in this order:
//
//   run = TargetRun::prepare(target);  counters = CounterSet::open(requests, run->command_pid(), sink);
//   counters.start();  run->start();
//   while (!counters.wait(*run, next_interval)) counters.read();
//   counters.stop();  run->finish();  counters.finish();
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "perf/kernel/target_run.h"
#include "sources/counting/counter_request.h"
#include "sources/counting/task_ledger.h"
#include "sources/counting/task_rings.h"

namespace scorch::counting {

/// What became of a request.
struct Counter {
  /// As opened: its name ends in ":u" if the kernel's share had to be left out.
  kernel::EventSpec event;
  /// Why this machine or user cannot count it. Then it has no readings.
  std::optional<std::string> unsupported;
  bool left_out_kernel = false;
  CpuSpread spread;
};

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

  /// Totals since the start. Every call gives the same places in the same order.
  std::vector<Reading> read() const;
  /// The last TaskCounts, and the final readings.
  std::vector<Reading> finish();

  /// Whether records did not fit a ring. Their counts are part of a later slice, or of the target's own process.
  bool overflowed() const { return rings_.overflowed(); }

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

  std::vector<Counter> counters_;
  /// By request, then by thread.
  std::vector<Descriptor> descriptors_;
  std::vector<FileDescriptor> switch_events_;
  std::vector<Leader> leaders_;
  TaskRings rings_;
  std::vector<TaskLedger> ledgers_;
};

/// The sum over all places, for each of `request_count` requests.
std::vector<Count> sum_by_request(std::span<const Reading> readings, size_t request_count);

}  // namespace scorch::counting
