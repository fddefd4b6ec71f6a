#include "apps/cli/recording_summary.h"

#include <unistd.h>

#include <algorithm>

#include "apps/cli/reading.h"
#include "base/shell_word.h"
#include "base/text.h"
#include "model/analysis/health.h"
#include "perf/kernel/priority.h"
#include "views/report/hottest_lines.h"

namespace scorch::cli {
namespace {

double in_seconds(Nanoseconds time) {
  return static_cast<double>(time) / 1e9;
}

}  // namespace

void show_recording_progress(const capture::CaptureStats& stats, uint64_t bytes, Nanoseconds elapsed) {
  const std::string lost = stats.lost_samples() == 0 ? "" : ", " + with_separators(stats.lost_samples()) + " lost";
  // The cursor goes back to the start, so that whatever the command prints overwrites this.
  const std::string line = fmt::format("\x1b[Kscorch: {:.0f} s, {} samples{}, {}\r", in_seconds(elapsed),
                                       with_separators(stats.samples), lost, human_size(bytes));
  static_cast<void>(write_all(STDERR_FILENO, as_bytes(line)));
}

void clear_recording_progress() {
  static_cast<void>(write_all(STDERR_FILENO, as_bytes("\x1b[K")));
}

std::vector<std::string> recording_summary(const recorder::RecordingOutcome& outcome, const capture::Capture& capture,
                                           const std::string& path, bool verbose) {
  const capture::CaptureStats& stats = outcome.stats;
  std::vector<std::string> lines;
  if (outcome.ending == kernel::TargetRun::Ending::target_gone) lines.emplace_back("the target has exited");
  lines.push_back(
      fmt::format("{} samples in {:.1f} s, {} lost, {}; wrote {} to {}", with_separators(stats.samples),
                  in_seconds(stats.elapsed()), with_separators(stats.lost_samples()),
                  stats.throttles == 0 ? "not throttled" : fmt::format("throttled {} times", stats.throttles),
                  human_size(outcome.bytes), path == "-" ? "standard output" : path));
  if (outcome.kept_length) {
    lines.push_back(
        fmt::format("the file holds the last {:.1f} s", std::chrono::duration<double>(*outcome.kept_length).count()));
  }
  const bool of_memory = std::ranges::any_of(capture.specs(), [](const kernel::EventSpec& spec) {
    return (spec.attr.sample_type & PERF_SAMPLE_DATA_SRC) != 0 || spec.pmu == "ibs_op";
  });
  const bool has_ibs =
      std::ranges::any_of(capture.specs(), [](const auto& spec) { return spec.pmu.starts_with("ibs_"); });
  if (verbose || of_memory || has_ibs) {
    for (const EventId event : stats.events.ids()) {
      const capture::EventTotals& totals = stats.events[event];
      lines.push_back(fmt::format("{}: {} samples, mean period {}", capture.events()[event].name,
                                  with_separators(totals.samples),
                                  with_separators(totals.period / std::max<uint64_t>(1, totals.samples))));
    }
    lines.push_back(fmt::format("{} wake-ups, {} cut stacks", with_separators(stats.wakeups),
                                with_separators(stats.truncated_stacks)));
  }
  if (!outcome.is_stream && stats.samples != 0) {
    const std::string input = path == "perf.data" ? "" : " -i " + shell_word(path);
    lines.push_back(fmt::format("next: scorch report{}{}", of_memory ? " --mem" : "", input));
  }
  return lines;
}

void show_hottest_functions(const ingest::ReadOptions& recording) {
  const auto profile =
      read_profile({.source = {.file = recording}}, {.stacks = true, .inlines = true, .whole_functions = true});
  // The recording is safe by now, and a report will say what is wrong with it.
  if (!profile || profile->events.empty()) return;
  Output output(STDERR_FILENO);
  for (const std::string& line : report::hottest_function_lines(*profile, EventId{})) {
    output.print("{}\n", line);
  }
}

std::vector<std::string> recording_warnings(const recorder::RecordingOutcome& outcome,
                                            const capture::Capture& capture) {
  const capture::CaptureStats& stats = outcome.stats;
  std::vector<std::string> warnings = outcome.advice;
  if (stats.lost_in_kernel != 0) {
    warnings.push_back(fmt::format("{} samples were lost in the kernel. Lower -F, {}or enlarge the rings. {}",
                                   with_separators(stats.lost_in_kernel),
                                   kernel::may_take_realtime() ? "add -r 1, " : "", capture.loss_advice().sentence()));
  }
  if (stats.dropped != 0 || stats.shortened_stacks != 0) {
    warnings.push_back(fmt::format(
        "to keep up, {} stacks were shortened and {} samples dropped. Lower -F, or write to a faster place.",
        with_separators(stats.shortened_stacks), with_separators(stats.dropped)));
  }
  if (stats.lost_sideband != 0) {
    warnings.push_back(fmt::format("{} records of mappings and threads were lost, so names may be wrong. {} -r 1.",
                                   with_separators(stats.lost_sideband),
                                   kernel::may_take_realtime() ? "Add" : "Run with sudo, and add"));
  }
  if (stats.throttles != 0) {
    warnings.emplace_back("the kernel paused sampling because it took too much time. Lower -F, or raise -c.");
  }
  if (stats.thinned_samples != 0) warnings.emplace_back(analysis::thinning_notice);
  if (outcome.names_error) {
    warnings.push_back("the file carries no names, so reading it takes the binaries: " + outcome.names_error->message);
  }
  return warnings;
}

}  // namespace scorch::cli
