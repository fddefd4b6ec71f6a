#include "views/export/folded.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "model/analysis/named_stacks.h"

namespace scorch::exports {
namespace {

std::string folded_name(std::string_view name) {
  std::string text = printable(name);
  std::replace(text.begin(), text.end(), ';', ':');
  return text;
}

/// The period of a sample that stands for itself alone. 1 where that is not known, as for a counter at a frequency.
uint64_t usual_period(const profile::Event& event) {
  const profile::Sampling sampling = event.sampling.value_or(profile::Sampling());
  const bool is_clock = event.kind == profile::EventKind::cpu_time && sampling.frequency != 0;
  return std::max<uint64_t>(1, is_clock ? 1'000'000'000 / sampling.frequency : sampling.period);
}

}  // namespace

void write_folded(Output& output, const profile::Profile& profile, const analysis::Selection& selection,
                  FoldedCount counted) {
  std::vector<std::string> names(profile.functions.size());
  const bool scales_samples = counted == FoldedCount::samples && profile.health.is_thinned && !profile.events.empty();
  const bool counts_periods = counted == FoldedCount::period || scales_samples;
  const uint64_t unit = scales_samples ? usual_period(profile.events[selection.event]) : 1;
  std::string line;
  // Where the thread's name ends in `line`, and then each frame.
  std::vector<size_t> ends;
  const auto enter_thread = [&](profile::ThreadId thread) {
    line = folded_name(profile.threads[thread].comm);
    ends = {line.size()};
  };
  analysis::walk_named_stacks(profile, selection, enter_thread, [&](const analysis::StackStep& step) {
    std::string& name = names[raw(step.function)];
    if (name.empty()) name = ';' + folded_name(profile.functions[step.function].name);
    ends.resize(step.depth + 1);
    line.resize(ends.back());
    line += name;
    ends.push_back(line.size());
    if (step.self.samples == 0) return;

    const fmt::format_int count(counts_periods ? (step.self.period + unit / 2) / unit : step.self.samples);
    line += ' ';
    line.append(count.data(), count.size());
    line += '\n';
    output.write(line);
  });
}

}  // namespace scorch::exports
