// What to capture.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "perf/kernel/event_spec.h"
#include "perf/kernel/target.h"
#include "perf/records/event_kind.h"
#include "perf/records/metric.h"

namespace scorch::heap {
class Channels;
}

namespace scorch::capture {

enum class StackMode : uint8_t { dwarf, frame_pointer, lbr, none };

/// Whether a BPF program copies the stacks and picks the target's samples: see `BpfRole`.
enum class BpfUse : uint8_t { never, where_allowed, always };

/// Not a round number, so that sampling does not fall in step with periodic work.
inline constexpr uint64_t default_frequency = 999;
/// Stands for the highest rate that the kernel allows.
inline constexpr uint64_t highest_frequency = UINT64_MAX;
/// A record's size is 16 bits. The kernel takes off what the sample's other fields need.
inline constexpr uint32_t largest_stack_size = 65528;

/// How many threads empty the rings, and how many unwind.
struct CaptureThreads {
  unsigned draining = 1;
  unsigned unwinding = 1;
};

struct EventRequest {
  /// A period or frequency, sample fields, a branch filter or `inherit_stat` in its attribute hold for it alone.
  kernel::EventSpec spec;
  /// In place of the capture's own. Its command is always that of the run, and its duration is not used.
  std::optional<kernel::Target> target;
  std::optional<StackMode> stacks;
  /// At most one of these, in place of the capture's own. A rate in the attribute comes before both.
  uint64_t frequency = 0;
  uint64_t period = 0;
  /// What its samples measure once they are transformed, if that is not what the kernel counts.
  std::optional<records::EventKind> kind;
};

struct CaptureOptions {
  /// Without any: cycles, or else cpu-clock.
  std::vector<EventRequest> events;
  /// Where there are no hardware counters, cpu-clock takes the place of cycles among them, with a warning, unless
  /// the options need the hardware itself.
  bool falls_back_to_clock = false;
  kernel::Target target;
  /// Formulas over `events`, which the capture only carries for its readers.
  records::Metrics metrics;

  /// At most one of these. Without either, tracepoints and breakpoints take every hit and the rest the default rate.
  uint64_t frequency = 0;
  uint64_t period = 0;

  StackMode stacks = StackMode::dwarf;
  /// Bytes of stack to copy for DWARF unwinding; 0 means as many as the rings have room for.
  uint32_t stack_size = 0;
  /// Pass on registers and stack memory instead of unwinding them.
  bool raw_stacks = false;
  /// Note the arguments of each process.
  bool command_lines = false;
  /// Put the frames of runtimes, such as Python's functions, into the stacks that are unwound.
  bool runtimes = false;
  /// Adds `off-cpu` and `runnable`, so that all of each thread's time is accounted for.
  bool wall = false;
  /// Adds `alloc`, with the samples that the command sends through these.
  std::shared_ptr<heap::Channels> heap;
  /// Passes on a record of every switch.
  bool switch_events = false;
  /// A thread that stays blocked for this long counts in `CaptureStats::long_waits`. 0 counts none.
  Nanoseconds long_wait = 0;
  BpfUse bpf = BpfUse::never;

  /// More PERF_SAMPLE_* fields for every event.
  uint64_t sample_fields = 0;
  /// PERF_SAMPLE_BRANCH_* bits; 0 records no branches.
  uint64_t branch_filter = 0;

  /// How long samples gather before they are worked on. Few large batches cost much less than many small ones, since
  /// each finds the caches cold. This is short enough that a killed recorder loses less than a second.
  Nanoseconds batch_time = 500'000'000;

  /// Of each CPU's ring for samples; 0 chooses by rate, stack size and locked memory.
  size_t ring_bytes = 0;
  /// The SCHED_FIFO priority of the thread that reads the rings; 0 only makes it less nice, where that is allowed.
  int realtime_priority = 0;
  /// Nothing chooses by the number of CPUs: see `threads_for`.
  std::optional<CaptureThreads> threads;
};

}  // namespace scorch::capture
