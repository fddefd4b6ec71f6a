// The events behind `--wall`. The sink gets `off-cpu` and `runnable`, and what is opened in their places depends on
// what the kernel allows. These are pure functions.
#pragma once

#include <array>

#include "sources/capture/plan.h"

namespace scorch::capture {

/// For a capture without BPF. `runnable` brings a record of every switch. `off-cpu` takes stacks as threads leave their
/// CPUs, or else is a dummy, if this user may not sample the kernel.
std::array<EventRequest, 2> wait_requests(const SystemLimits& limits);

/// What such a capture cannot tell, and what would add it. `bpf_obstacle` is a few words on why it has no BPF.
std::vector<std::string> limits_of_waits(const CaptureOptions& options, const SystemLimits& limits,
                                         std::string_view bpf_obstacle);

/// Whether the BPF program can follow this target's threads wherever they run.
bool bpf_can_follow(const kernel::Target& target);

/// One of the events that the BPF program writes messages to, by SCORCH_OUTPUT_ value. That for whole stacks takes the
/// place of `off-cpu`, and the other two, which have one layout, that of `runnable`.
kernel::EventSpec wait_output_spec(size_t output, const CaptureOptions& options, const SystemLimits& limits);

}  // namespace scorch::capture
