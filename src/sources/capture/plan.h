// Every choice of attributes, as functions of the options and the system's limits.
#pragma once

#include <span>

#include "perf/records/event.h"
#include "sources/capture/options.h"

namespace scorch::capture {

struct SystemLimits {
  size_t cpu_count = 1;
  size_t page_size = 4096;
  /// Bytes that the kernel lets all rings take together, if this user has no others.
  uint64_t locked_memory = UINT64_MAX;
  /// `kernel.perf_event_mlock_kb`, in bytes. It is a part of `locked_memory`.
  uint64_t allowance_per_cpu = 516 << 10;
  uint64_t max_frequency = 100'000;
  /// Frames in a chain that the kernel walks.
  uint16_t max_stack = 127;
  /// Whether asking for build ids in mappings would spoil those of other tools: see `leaks_build_id_flag`.
  bool build_ids_leak = false;
  /// Whether this user may sample their own threads in the kernel.
  bool may_sample_kernel = true;

  static SystemLimits current();
};

/// For a capture of this many CPUs, by a process that may run on `usable_cpus`.
CaptureThreads threads_for(size_t sampled_cpus, size_t usable_cpus);

/// Fills in `spec.attr` for sampling, with `largest_stack_size` for DWARF stacks. `leader` is that of its group, or
/// null.
kernel::EventSpec sampling_spec(const EventRequest& request, const kernel::EventSpec* leader,
                                const CaptureOptions& options, const SystemLimits& limits);
/// The event, without ids, that was opened as `spec`. `kind` is that of its request.
records::Event opened_event(const kernel::EventSpec& spec, std::optional<records::EventKind> kind);
/// Whether the kernel of this release leaves the flag for a build id set in the next listener's MMAP2 record, which has
/// none. There scorch reads the ids from the files, as it does before Linux 5.12.
bool leaks_build_id_flag(const std::string& release);
/// A dummy event that carries only mappings, names, forks and exits.
kernel::EventSpec sideband_spec(bool data_mappings);
/// The event through which the BPF program writes pieces of stacks.
kernel::EventSpec stack_piece_spec();

/// The events as the sink sees them: stacks unwound unless `raw_stacks`, and no more ids than it takes to tell the
/// events apart. `opened` ends with the sideband event, whose records go to the first event.
records::EventTable delivered_events(const records::EventTable& opened, bool raw_stacks, const SystemLimits& limits);

}  // namespace scorch::capture
