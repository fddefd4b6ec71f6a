// `perf_event_open`, and what its refusals mean.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "perf/kernel/event_spec.h"
#include "perf/kernel/target.h"

namespace scorch::kernel {

/// One attempt, with `spec.attr` as it stands. The error names the real cause and the fix, and keeps the `errno`:
/// ESRCH means that the thread has exited meanwhile.
Result<FileDescriptor> open_event(const EventSpec& spec, const Placement& placement, int group_leader = -1);

/// Like `open_event`, but gives up what the user did not ask for until the kernel agrees: the kernel level (the name
/// then ends in ":u"), precision under `:P`, and attribute bits that older kernels or some PMUs reject; and it
/// leaves out guests on a PMU that cannot count them. On success `spec` is what was opened, so further descriptors need
/// only `open_event`.
Result<FileDescriptor> open_event_adapting(EventSpec& spec, const Placement& placement, int group_leader = -1);

/// The next, weaker thing to try after the `errno` value `code`. False if nothing is left.
bool weaken(EventSpec& spec, int code);

/// Whether a refusal means that this machine has no such event.
bool is_unsupported(const Error& error);

/// Whether this thread may open such an event for itself, on that CPU.
bool can_open_on_cpu(const perf_event_attr& attr, int cpu);

/// Whether the kernel has all these events, and can put them on its counters at once. It finds out by opening them as a
/// group for this thread. A refusal for lack of privileges says nothing of that, and counts as a yes.
bool accepts_group(std::span<const EventSpec> group);

/// False only if the kernel is sure to refuse every generic hardware event.
bool has_hardware_counters();

/// These act on the descriptor's inherited copies too, and on a leader for its whole group.
void enable_event(int descriptor);
void disable_event(int descriptor);
/// The id that the descriptor's records carry.
uint64_t event_id(int descriptor);

/// The facts that tell apart the causes behind one `errno` value.
struct Circumstances {
  /// Nothing if the kernel has no perf events.
  std::optional<int64_t> paranoid;
  /// CAP_PERFMON or CAP_SYS_ADMIN.
  bool privileged = false;
  /// CAP_SYS_ADMIN itself.
  bool is_administrator = false;
  /// The owner of the target thread, if that is someone else.
  std::optional<std::string> other_owner;
  uint64_t max_sample_rate = 0;
  bool has_cpu_pmu = false;

  static Circumstances of(const Placement& placement);
};

/// The highest `kernel.perf_event_paranoid` at which a user without capabilities may open this.
int highest_paranoid_level(const EventSpec& spec, const Placement& placement);
/// The level to set for what takes `needed` without capabilities. Nothing if the level is not what stands in the way.
std::optional<int> paranoid_level_to_advise(int needed, const Circumstances& facts);

std::string explain_refusal(const EventSpec& spec, const Placement& placement, int code, const Circumstances& facts);

}  // namespace scorch::kernel
