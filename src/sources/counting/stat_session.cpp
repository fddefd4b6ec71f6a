#include "sources/counting/stat_session.h"

#include <fmt/format.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>

#include "base/clock.h"
#include "perf/kernel/core_kinds.h"
#include "perf/kernel/priority.h"
#include "sources/counting/metric_lines.h"
#include "sources/counting/ratios.h"

namespace scorch::counting {
namespace {

using kernel::TargetRun;

/// Events that fail for one reason share a line.
std::vector<std::string> unsupported_warnings(std::span<const Counter> counters) {
  std::vector<std::pair<std::string, std::vector<std::string_view>>> names_by_reason;
  std::vector<std::string> warnings;
  for (const Counter& counter : counters) {
    if (!counter.unsupported) continue;
    const std::string prefix = fmt::format("cannot open {}: ", counter.event.name);
    if (!counter.unsupported->starts_with(prefix)) {
      warnings.push_back(*counter.unsupported);
      continue;
    }
    const std::string reason = counter.unsupported->substr(prefix.size());
    auto entry = std::ranges::find(names_by_reason, reason, [](const auto& item) { return item.first; });
    if (entry == names_by_reason.end()) entry = names_by_reason.insert(entry, {reason, {}});
    entry->second.push_back(counter.event.name);
  }
  for (const auto& [reason, names] : names_by_reason) {
    warnings.push_back(fmt::format("cannot count {}: {}", fmt::join(names, ", "), reason));
  }
  return warnings;
}

template <class Action>
Nanoseconds time_taken(const Action& action) {
  const Nanoseconds before = read_clock(CLOCK_MONOTONIC);
  action();
  return read_clock(CLOCK_MONOTONIC) - before;
}

Result<> run_shell_command(std::string_view option, const std::string& command) {
  if (command.empty()) return {};
  const int status = std::system(command.c_str());  // NOLINT(cert-env33-c): the user asked for a shell command.
  if (status == 0) return {};
  return fail("the command of {} {}: {}", option,
              WIFEXITED(status) ? fmt::format("ended with status {}", WEXITSTATUS(status)) : "was killed", command);
}

class StatSession {
 public:
  StatSession(const StatOptions& options, const StatEvents& events, StatWriter& writer, Output& output,
              const WarningSink& warn)
      : options_(options), plan_(events.plan), writer_(writer), output_(output), warn_(warn) {
    for (const std::string& warning : kernel::missing_core_kinds_warnings(events.all)) {
      this->warn(warning);
    }
    for (const std::string& warning : plan_.warnings) {
      this->warn(warning);
    }
    for (const kernel::EventSpec& event : events.all) {
      requests_.push_back(
          {.event = event, .target = options.target, .at_exit = options.at_exit, .at_switch = options.at_switch});
      // Each kind of core is then counted as if it had been asked for alone.
      if (!options.table.merge) requests_.back().event.common_name.clear();
    }
  }

  Result<StatOutcome> run() {
    Result<> commands;
    while (tables_.size() < options_.runs && !interrupted_ && !outcome_.launch_error && commands) {
      commands = run_shell_command("--pre", options_.before_run);
      if (!commands) break;
      SCORCH_TRY(run_once());
      commands = run_shell_command("--post", options_.after_run);
    }
    if (!tables_.empty()) write(mean_of_runs(tables_));
    return commands.map([&] { return outcome_; });
  }

 private:
  Result<> run_once() {
    SCORCH_ASSIGN(const std::unique_ptr<TargetRun> run, TargetRun::prepare(options_.target, options_.launch));
    const kernel::ScopedPriority priority;
    const auto write_task = [&](const TaskCount& task) {
      if (!requests_[task.request].event.is_elapsed_time) writer_.write_task(task, tabulator_->task_line(task));
    };
    SCORCH_ASSIGN(CounterSet counters, CounterSet::open(requests_, run->command_pid(), write_task));
    tabulator_ = std::make_unique<Tabulator>(counters.counters(), counters.read(), options_.table);
    warn_of_counters(counters.counters());

    const Nanoseconds starting = time_taken([&] { counters.start(); });
    if (const Result<> started = run->start(); !started) {
      outcome_ = {.status = kernel::launch_failure_status(started.error()), .launch_error = started.error()};
      return {};
    }
    sit_out_delay(*run, counters);
    const std::optional<TargetRun::Ending> ending = count_until_end(*run, counters);
    interrupted_ = ending == TargetRun::Ending::signal;
    const Nanoseconds stopping = time_taken([&] { counters.stop(); });
    const int status = run->finish();
    if (outcome_.status == 0) outcome_.status = status;

    const std::vector<Reading> readings = counters.finish();
    if (counters.overflowed()) {
      warn("records of exits and switches were lost, so some counts are part of a later row's. The totals are right.");
    }
    if (const auto warning = counters.missing_exit_counts()) warn(*warning);
    if (ending == TargetRun::Ending::command_exited) warn_of_uncounted_time(counters, readings, *run);
    // The counters of running threads start and stop one after another, which takes seconds for thousands of busy
    // ones. On average, each has counted for half of that time.
    const Nanoseconds staggered = options_.target.attaches() ? (starting + stopping) / 2 : 0;
    CounterTable table = make_table(readings, run->elapsed() + staggered);
    if (options_.target.is_command() && !table.interval && options_.target.delay_seconds == 0) {
      table.user_time = run->user_time();
      table.system_time = run->system_time();
    }
    // A run that was cut short would spoil the mean of the whole ones.
    if (!interrupted_ || tables_.empty()) tables_.push_back(std::move(table));
    return {};
  }

  /// What has been counted by the end of the delay is taken off all later readings.
  void sit_out_delay(TargetRun& run, CounterSet& counters) {
    if (options_.target.delay_seconds == 0) return;
    const std::chrono::duration<double> delay(options_.target.delay_seconds);
    if (counters.wait(run, TargetRun::Clock::now() + std::chrono::ceil<TargetRun::Clock::duration>(delay))) {
      warn("the run ended before the delay was over. Lower -D.");
    }
    earlier_ = counters.read();
    earlier_elapsed_ = run.elapsed();
  }

  /// Writes every interval but the last.
  std::optional<TargetRun::Ending> count_until_end(TargetRun& run, CounterSet& counters) {
    if (options_.interval_ms == 0) return counters.wait(run, TargetRun::Clock::time_point::max());
    const std::chrono::milliseconds interval(options_.interval_ms);
    TargetRun::Clock::time_point deadline = TargetRun::Clock::now();
    for (uint64_t number = 1;; ++number) {
      // Deadlines stay on their grid; those that passed while we were held up are skipped.
      deadline += interval * ((TargetRun::Clock::now() - deadline) / interval + 1);
      if (const auto ending = counters.wait(run, deadline)) return ending;
      if (number == options_.interval_count || !output_.ok()) {
        run.request_stop();
        return run.wait();
      }
      write(make_table(counters.read(), run.elapsed()));
    }
  }

  CounterTable make_table(const std::vector<Reading>& readings, Nanoseconds elapsed) {
    CounterTable table{.lines = tabulator_->lines(readings, earlier_), .elapsed = elapsed};
    const Nanoseconds covered = elapsed - earlier_elapsed_;
    for (CounterLine& line : table.lines) {
      if (!requests_[line.request].event.is_elapsed_time) continue;
      line.count = {covered, covered, covered};
      line.value = covered;
    }
    if (options_.interval_ms == 0) {
      table.elapsed = covered;
      return table;
    }
    table.interval = covered;
    if (!options_.cumulative) {
      earlier_ = readings;
      earlier_elapsed_ = elapsed;
    }
    return table;
  }

  void write(CounterTable table) {
    add_ratios(table);
    add_metrics(plan_, table);
    const auto starved = [](const CounterLine& line) { return line.count.is_starved(); };
    if (std::ranges::any_of(table.lines, starved)) {
      warn(
          "some events never got a hardware counter. Count fewer at once, use smaller groups, or free a counter with "
          "'sudo sysctl kernel.nmi_watchdog=0'.");
    }
    const auto untimed = [](const CounterLine& line) {
      return line.has_untimed_part && kernel::is_hardware(line.attr);
    };
    if (std::ranges::any_of(table.lines, untimed)) {
      warn(
          "the kernel kept no time for some counts, so they are not scaled, and too low if their events took turns on "
          "the counters. To be sure, count only a few events at once.");
    }
    if (options_.metrics_only) keep_only_metrics(table);
    writer_.write_table(table, warnings_);
    output_.flush();
  }

  /// A counter that follows threads is enabled while they are on a CPU, so its time should match the command's own.
  void warn_of_uncounted_time(const CounterSet& counters, std::span<const Reading> readings, const TargetRun& run) {
    constexpr Nanoseconds least_missing = 100'000'000;
    if (!options_.target.is_command() || !options_.target.inherit || readings.empty()) return;
    const std::vector<Count> totals = counters.sum_by_event(readings);
    std::optional<Nanoseconds> counted;
    for (const Reading& reading : readings) {
      // A counter for one kind of core says nothing of the time on the others.
      if (requests_[reading.request].event.core_kind && !counters.core_sums().is_complete(reading.request)) continue;
      counted = std::max(counted.value_or(0), totals[reading.request].enabled);
    }
    const Nanoseconds used = run.user_time() + run.system_time();
    if (!counted || used < 2 * *counted + least_missing) return;
    warn(
        "most of the command's CPU time was not counted. The kernel stops counting at the exec of a program that is "
        "setuid, setgid or unreadable, or has file capabilities. To include one, count the whole system as root, with "
        "-a.");
  }

  void warn_of_counters(std::span<const Counter> counters) {
    for (const std::string& warning : unsupported_warnings(counters)) {
      warn(warning);
    }
    if (std::ranges::any_of(counters, &Counter::left_out_kernel)) {
      warn("events marked :u leave out the kernel, which this user may not count. Run with sudo to include it.");
    }
    for (const Counter& counter : counters) {
      if (!counter.event.is_uncore || counter.unsupported || options_.target.system_wide()) continue;
      warn(fmt::format("{} counts for the whole system: its PMU cannot tell processes apart.", counter.event.name));
    }
  }

  void warn(const std::string& warning) {
    if (std::ranges::count(warnings_, warning) > 0) return;
    warnings_.push_back(warning);
    warn_(warning);
  }

  const StatOptions& options_;
  const metrics::Plan& plan_;
  StatWriter& writer_;
  Output& output_;
  const WarningSink& warn_;
  std::vector<CounterRequest> requests_;
  /// Of the current run.
  std::unique_ptr<Tabulator> tabulator_;
  std::vector<Reading> earlier_;
  Nanoseconds earlier_elapsed_ = 0;
  std::vector<CounterTable> tables_;
  std::vector<std::string> warnings_;
  StatOutcome outcome_;
  bool interrupted_ = false;
};

}  // namespace

Result<StatOutcome> run_stat(const StatOptions& options, const StatEvents& events, StatWriter& writer, Output& output,
                             const WarningSink& warn) {
  return StatSession(options, events, writer, output, warn).run();
}

}  // namespace scorch::counting
