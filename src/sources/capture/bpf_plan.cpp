#include "sources/capture/bpf_plan.h"

#include <algorithm>

#include "code/unwind/call_chain.h"
#include "perf/records/event.h"

namespace scorch::capture {
namespace {

/// These take another kind of program.
bool is_trace_event(const kernel::EventSpec& spec) {
  return spec.attr.type == PERF_TYPE_TRACEPOINT || spec.pmu == "kprobe" || spec.pmu == "uprobe";
}

/// Whether each of a CPU's periods goes to whichever thread runs at its end, so that a thread's share of the CPU's
/// samples is its share of the event. Rarer events are counted exactly, thread by thread.
bool ticks_all_the_time(const perf_event_attr& attr) {
  if (attr.type == PERF_TYPE_SOFTWARE) return attr.config == PERF_COUNT_SW_CPU_CLOCK;
  // The kernel would shorten the period of an idle CPU's counter to keep up the frequency. A target that then woke up
  // would be sampled many times as often, and throttled.
  return !attr.freq && attr.type == PERF_TYPE_HARDWARE && (attr.config & UINT32_MAX) == PERF_COUNT_HW_CPU_CYCLES;
}

bool is_clock(const perf_event_attr& attr) {
  return records::counted_kind(attr) == records::EventKind::cpu_time;
}

uint64_t samples_per_second(const perf_event_attr& attr) {
  if (attr.freq) return attr.sample_freq;
  return is_clock(attr) && attr.sample_period != 0 ? 1'000'000'000 / attr.sample_period : default_frequency;
}

}  // namespace

std::vector<BpfRole> bpf_roles(std::span<const kernel::EventSpec> specs, const CaptureOptions& options) {
  std::vector<BpfRole> roles(specs.size());
  if (options.bpf == BpfUse::never) return roles;
  for (size_t event = 0; event < specs.size(); ++event) {
    const kernel::EventSpec& spec = specs[event];
    const EventRequest& request = options.events[event];
    // Counter values in samples need every sample, and of one thread. Waits have a program of their own.
    const bool needs_every_sample = (spec.attr.sample_type & PERF_SAMPLE_READ) != 0 || request.kind.has_value();
    if (needs_every_sample || request.target || is_trace_event(spec)) continue;

    const bool is_in_group = spec.follows_leader || (event + 1 < specs.size() && specs[event + 1].follows_leader);
    roles[event] = {
        .copies_stacks = unwind::has_raw_stacks(spec.attr) && !options.raw_stacks && options.stack_size == 0,
        .samples_whole_cpus = !options.target.system_wide() && ticks_all_the_time(spec.attr) && !is_in_group &&
                              !spec.attr.context_switch};
  }
  return roles;
}

void take_role(BpfRole role, perf_event_attr& attr) {
  // The kernel's count of the periods that a late timer skipped would be a whole CPU's. This way they are in a sample.
  if (role.uses_program() && is_clock(attr)) attr.sample_type |= PERF_SAMPLE_PERIOD;
  if (role.copies_stacks) {
    attr.sample_stack_user = 0;
    attr.exclude_callchain_user = 1;
  }
  if (role.samples_whole_cpus) {
    attr.inherit = 0;
    attr.inherit_thread = 0;
    attr.enable_on_exec = 0;
  }
}

bool has_stacks_in_pieces(const perf_event_attr& attr) {
  return unwind::has_raw_stacks(attr) && attr.sample_stack_user == 0;
}

Nanoseconds clock_period(const perf_event_attr& attr) {
  if (!is_clock(attr) || attr.sample_period == 0) return 0;
  return attr.freq ? 1'000'000'000 / attr.sample_freq : attr.sample_period;
}

CopyLimits copy_limits(size_t ring_bytes, std::span<const kernel::EventSpec> specs) {
  // Copying this much takes about a twentieth of a CPU's time.
  constexpr size_t affordable_per_second = 128 << 20;
  // Even at that rate, a ring lasts for 30 ms.
  const size_t per_second = std::min(affordable_per_second, ring_bytes * 32);
  uint64_t frequency = 0;
  for (const kernel::EventSpec& spec : specs) {
    if (!has_stacks_in_pieces(spec.attr)) continue;
    // The events of a hybrid processor's kinds of core never meet on one CPU.
    const uint64_t own = samples_per_second(spec.attr);
    frequency = spec.cpus.empty() ? frequency + own : std::max(frequency, own);
  }
  // Whoever asks for a high rate gets at least the samples that the kernel's own copy would give.
  const size_t least_per_period = std::min<size_t>(largest_stack_size + 4096, ring_bytes / 30);
  const size_t per_period = std::max(least_per_period, per_second / std::max<uint64_t>(frequency, 1));

  // Each piece has its headers, and the sample must still fit behind them.
  const size_t room = ring_bytes - ring_bytes / 32 - (64 << 10);
  // Interrupts wait while a stack is copied, which takes several milliseconds at this size.
  constexpr size_t longest_copy = 16 << 20;
  return {static_cast<uint32_t>(std::min(room, longest_copy)), static_cast<uint32_t>(per_period)};
}

}  // namespace scorch::capture
