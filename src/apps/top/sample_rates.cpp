#include "apps/top/sample_rates.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/text.h"
#include "model/analysis/selection.h"

namespace scorch::top {
namespace {

/// An idle CPU runs task 0. That task also serves interrupts, which are real work, so the function's name is checked
/// too.
bool is_idle(const profile::Profile& profile, const profile::Entry& entry) {
  if (profile.threads[entry.thread].pid != 0) return false;
  constexpr std::array<std::string_view, 5> words{"idle", "safe_halt", "mwait", "sched_op", "snooze_loop"};
  const std::string_view name = profile.functions[profile.locations[entry.leaf].symbol].symbol;
  return std::ranges::any_of(words, [&](std::string_view word) { return name.find(word) != std::string_view::npos; });
}

}  // namespace

SampleRates measure_rates(const profile::Profile& interval, double seconds) {
  uint64_t samples = 0;
  profile::Weight whole;
  profile::Weight kernel;
  profile::Weight idle;
  for (const profile::Entry& entry : interval.entries) {
    if (!has_waits(interval.events[entry.event].kind)) samples += entry.weight.samples;
    if (entry.event != EventId{}) continue;
    whole += entry.weight;
    if (is_idle(interval, entry)) {
      idle += entry.weight;
    } else if (entry.level == CpuLevel::kernel) {
      kernel += entry.weight;
    }
  }
  return {static_cast<double>(samples) / seconds, analysis::share(kernel, whole), analysis::share(idle, whole)};
}

void drop_hidden(profile::Profile& interval, bool hide_kernel, bool hide_user) {
  std::erase_if(interval.entries, [&](const profile::Entry& entry) {
    // A thread waits in the kernel on behalf of its own code.
    if (has_waits(interval.events[entry.event].kind)) return false;
    const bool in_kernel = entry.level == CpuLevel::kernel || entry.level == CpuLevel::guest_kernel;
    return (in_kernel ? hide_kernel : hide_user) || is_idle(interval, entry);
  });
}

std::string rates_text(const Subject& subject, const SampleRates& rates, uint64_t lost_samples) {
  constexpr size_t target_width = 28;
  return fmt::format(
      "{}: {} samples/s, kernel {:.1f}%{}, lost {}", shortened(printable(subject.target), target_width),
      with_separators(static_cast<uint64_t>(std::llround(rates.samples_per_second))), rates.kernel_share * 100,
      subject.can_idle ? fmt::format(", idle {:.1f}%", rates.idle_share * 100) : "", with_separators(lost_samples));
}

}  // namespace scorch::top
