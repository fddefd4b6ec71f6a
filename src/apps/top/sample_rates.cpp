#include "apps/top/pulse.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"
#include "model/analysis/selection.h"

namespace scorch::top {
namespace {

/// A CPU with nothing to do runs task 0. That task also serves interrupts, which are work, so the function decides.
bool is_idle(const profile::Profile& profile, const profile::Entry& entry) {
  if (profile.threads[entry.thread].pid != 0) return false;
  constexpr std::array<std::string_view, 5> words{"idle", "safe_halt", "mwait", "sched_op", "snooze_loop"};
  const std::string_view name = profile.functions[profile.locations[entry.leaf].symbol].name;
  return std::ranges::any_of(words, [&](std::string_view word) { return name.find(word) != std::string_view::npos; });
}

}  // namespace

Pulse measure_pulse(const profile::Profile& stretch, double seconds) {
  uint64_t samples = 0;
  profile::Weight whole;
  profile::Weight kernel;
  profile::Weight idle;
  for (const profile::Entry& entry : stretch.entries) {
    samples += entry.weight.samples;
    if (entry.event != EventId{}) continue;
    whole += entry.weight;
    if (is_idle(stretch, entry)) {
      idle += entry.weight;
    } else if (entry.level == CpuLevel::kernel) {
      kernel += entry.weight;
    }
  }
  return {static_cast<double>(samples) / seconds, analysis::share(kernel, whole), analysis::share(idle, whole)};
}

void drop_hidden(profile::Profile& stretch, bool hide_kernel, bool hide_user) {
  std::erase_if(stretch.entries, [&](const profile::Entry& entry) {
    const bool in_kernel = entry.level == CpuLevel::kernel || entry.level == CpuLevel::guest_kernel;
    return (in_kernel ? hide_kernel : hide_user) || is_idle(stretch, entry);
  });
}

std::string pulse_text(const Subject& subject, const Pulse& pulse, uint64_t lost_samples) {
  constexpr size_t target_width = 28;
  return fmt::format(
      "{}: {} samples/s, kernel {:.1f}%{}, lost {}", shortened(printable(subject.target), target_width),
      with_separators(static_cast<uint64_t>(std::llround(pulse.samples_per_second))), pulse.kernel_share * 100,
      subject.can_idle ? fmt::format(", idle {:.1f}%", pulse.idle_share * 100) : "", with_separators(lost_samples));
}

}  // namespace scorch::top
