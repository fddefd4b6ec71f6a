// What the BPF program does for each event, and how much it may copy. These are pure functions.
#pragma once

#include <span>
#include <vector>

#include "sources/capture/options.h"

namespace scorch::capture {

struct BpfRole {
  /// The program copies the stacks in the kernel's place.
  bool copies_stacks = false;
  /// The event is opened on whole CPUs, and the program keeps the target's samples. A thread's own event starts each
  /// period anew, so it would never sample a thread that lives less than one.
  bool samples_whole_cpus = false;

  bool uses_program() const { return copies_stacks || samples_whole_cpus; }
};

/// One for each of `specs`, which are the events of `options` as `sampling_spec` made them.
std::vector<BpfRole> bpf_roles(std::span<const kernel::EventSpec> specs, const CaptureOptions& options);
/// Changes an event as its role asks.
void take_role(BpfRole role, perf_event_attr& attr);
/// Whether an event has taken the role of having its stacks copied.
bool has_stacks_in_pieces(const perf_event_attr& attr);

/// 0 for an event that is no clock.
Nanoseconds clock_period(const perf_event_attr& attr);

/// In a smaller ring, the program could copy little more than the kernel does.
inline constexpr size_t least_ring_for_bpf_copies = 512 << 10;

/// See `scorch_control`.
struct CopyLimits {
  uint32_t largest_copy = 0;
  uint32_t bytes_per_period = 0;
};
/// For events that have taken their roles.
CopyLimits copy_limits(size_t ring_bytes, std::span<const kernel::EventSpec> specs);

}  // namespace scorch::capture
