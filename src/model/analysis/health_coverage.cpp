// Compares the CPU time that an event's samples stand for with the time that the target used.
//
// Each thread has its own count towards the next sample, and what is left of it when the thread ends is never sampled.
// So every ended thread hides up to one period. Time also goes missing in the kernel, for an event that excludes it,
// and when a host takes the CPU away. Ordinary runs have a few percent of those, so a small gap is reported only if
// enough threads ended to account for it. The kernel's own split of user and system time cannot tell these causes
// apart: it goes by timer ticks, and calls all of a process user time if no tick hit it.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/text.h"
#include "model/analysis/health_checks.h"

namespace scorch::analysis::health {
namespace {

constexpr double least_gap_from_threads = 0.05;
constexpr double least_gap_from_any_cause = 0.2;
constexpr double least_gap_seconds = 0.1;
/// Threads may leave a gap of under `least_gap_seconds` that still matters, if it is this many periods long.
constexpr double least_gap_periods = 20;

struct Coverage {
  double seconds = 0;
  double period_seconds = 0;
  /// How far `seconds` may be off by chance.
  double noise_seconds = 0;
};

std::optional<Coverage> coverage_of(const profile::Profile& profile, EventId id) {
  const profile::Event& event = profile.events[id];
  const profile::Sampling sampling = event.sampling.value_or(profile::Sampling());
  if (event.derived_from || sampling.excludes_user) return std::nullopt;
  const auto samples = static_cast<double>(event.total.samples);
  const double nominal_period = sampling.frequency > 0 ? 1 / static_cast<double>(sampling.frequency) : 0;

  if (event.kind == profile::EventKind::cpu_time) {
    const double seconds = static_cast<double>(event.total.period) / 1e9;
    if (samples > 0) return Coverage{seconds, seconds / samples};
    return Coverage{0, std::max(nominal_period, static_cast<double>(sampling.period) / 1e9)};
  }
  // The kernel steers a counter's period so that the samples come at the frequency. The target's time is that for which
  // the first event ran, and another counter may have had to take turns on the hardware.
  if (!sampling.counts_cycles || sampling.frequency == 0 || id != EventId{} || profile.health.is_thinned) {
    return std::nullopt;
  }
  return Coverage{samples * nominal_period, nominal_period, 2 * std::sqrt(samples) * nominal_period};
}

/// Those that may have been this event's. They have their own warning.
uint64_t possibly_lost_samples(const profile::Profile& profile, EventId event) {
  uint64_t of_others = 0;
  for (const auto& [owner, samples] : profile.health.lost_by_event) {
    if (owner != event) of_others += samples;
  }
  return profile.health.lost_samples - std::min(of_others, profile.health.lost_samples);
}

bool excludes_kernel(const profile::Profile& profile, EventId event) {
  if (const auto& sampling = profile.events[event].sampling) return sampling->excludes_kernel;
  return std::ranges::none_of(profile.entries, [&](const profile::Entry& entry) {
    return entry.event == event && entry.level == CpuLevel::kernel;
  });
}

/// Such a clock leaves nothing unsampled when a thread ends, but whether a tick meets the target is a matter of chance.
bool ran_on_whole_cpus(const profile::Profile& profile, EventId event) {
  const std::optional<profile::Sampling>& sampling = profile.events[event].sampling;
  return profile.health.used_bpf && sampling && !sampling->is_inherited;
}

/// Nothing if the gap is not worth a warning.
std::optional<std::string> explain_gap(const profile::Profile& profile, EventId event, const Coverage& coverage,
                                       double used) {
  const double lost = static_cast<double>(possibly_lost_samples(profile, event)) * coverage.period_seconds;
  const double gap = used - coverage.seconds - lost;
  if (gap < least_gap_from_threads * used || gap < coverage.noise_seconds) return std::nullopt;
  const bool is_of_cpus = ran_on_whole_cpus(profile, event);
  if (is_of_cpus && gap < 4 * std::sqrt(used * coverage.period_seconds)) return std::nullopt;

  const bool is_user_only = excludes_kernel(profile, event);
  const std::string kernel_advice =
      "Time in the kernel was not sampled: record without :u, as root or with kernel.perf_event_paranoid at 1 or less.";
  const std::string thread_fix =
      "record at a higher rate (-F), the whole system (-a), or as root with -e cpu-clock --bpf.";

  // A thread that moves between CPUs leaves part of a period on each. Where kernel time may be the gap, the threads get
  // no such benefit of the doubt.
  const std::optional<uint64_t> ended = is_of_cpus ? 0 : profile.health.ended_threads;
  const double most_hidden = static_cast<double>(ended.value_or(0)) * coverage.period_seconds * (is_user_only ? 1 : 2);
  const double least_gap = std::min(least_gap_seconds, least_gap_periods * coverage.period_seconds);
  if (gap >= least_gap && most_hidden >= std::max(least_gap_from_threads * used, least_gap)) {
    return fmt::format("{} threads ended, and each left up to one period unsampled, which distorts the shares: {}{}",
                       with_separators(ended.value_or(0)), thread_fix, is_user_only ? " " + kernel_advice : "");
  }

  if (gap < least_gap_from_any_cause * used || gap < least_gap_seconds) return std::nullopt;
  if (is_user_only) return kernel_advice;
  if (!ended) return "Threads that live for less than one period go unseen: " + thread_fix;
  if (profile.health.used_bpf) {
    return "Unless another warning explains that, the machine stalled, or the target spent the time in bpf calls or "
           "under another tracer, where the kernel skips scorch's BPF program. Record again with --no-bpf.";
  }
  return "Unless another warning explains that, the machine stalled or its host took the CPU away: record again when "
         "it is less busy.";
}

}  // namespace

void check_coverage(const profile::Profile& profile, Findings& findings) {
  const double used = static_cast<double>(profile.health.target_cpu_time) / 1e9;
  if (used == 0 || profile.health.stopped_early) return;
  for (const EventId event : profile.events.ids()) {
    const std::optional<Coverage> coverage = coverage_of(profile, event);
    const std::optional<std::string> why = coverage ? explain_gap(profile, event, *coverage, used) : std::nullopt;
    if (!coverage || !why) continue;
    findings.add(event, Finding::Kind::uncovered_time,
                 fmt::format("The samples cover {:.2f} s of the {:.2f} s of CPU time that the target used. {}",
                             coverage->seconds, used, *why));
  }
}

}  // namespace scorch::analysis::health
