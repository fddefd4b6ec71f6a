// Counts as `stat` shows them: added up by event and scope, with what follows from them.
#pragma once

#include <compare>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sources/counting/counter_set.h"

namespace scorch::counting {

/// What a line covers. -1 and empty mean all.
struct Scope {
  std::string cgroup;
  int cpu = -1;
  Pid pid = -1;
  Pid tid = -1;
  std::string comm;
  auto operator<=>(const Scope&) const = default;
};

struct Metric {
  double value = 0;
  /// "GHz", or for a percentage "of all branches".
  std::string unit;
  bool is_percent = false;
  int decimals = 3;
};

struct CounterLine {
  std::string event;
  /// Without an extended type.
  perf_event_attr attr{};
  /// Set if the line covers only one kind of core: "cpu_atom".
  std::string core_pmu;
  Scope scope;
  bool supported = true;
  /// Over several runs, the mean.
  Count count;
  /// In `unit`: scaled for coverage, and by the event's own factor. Nothing where nothing was counted. A long double
  /// holds every 64-bit count exactly.
  std::optional<long double> value;
  std::string unit;
  /// Whether `value` may have a fraction that means something.
  bool is_fractional = false;
  /// Over several runs: the standard error of the mean, in percent of it.
  std::optional<double> spread;
  std::optional<Metric> metric;

  bool is_clock() const { return attr.type == PERF_TYPE_SOFTWARE && attr.config <= PERF_COUNT_SW_TASK_CLOCK; }
};

struct CounterTable {
  std::vector<CounterLine> lines;
  /// Since counting began.
  Nanoseconds elapsed = 0;
  /// With intervals: the time that the counts cover.
  std::optional<Nanoseconds> interval;
  /// Of the command, if there was one.
  std::optional<Nanoseconds> user_time;
  std::optional<Nanoseconds> system_time;
  size_t runs = 1;
  std::optional<double> elapsed_spread;
};

struct TableOptions {
  bool per_cpu = false;
  bool per_thread = false;
  bool scale = true;
  /// Whether the kinds of core, and the instances of an uncore PMU, share a line.
  bool merge = true;
};

/// Lays out the lines once, and fills them from any readings of the same CounterSet.
class Tabulator {
 public:
  /// Names the threads, so call it while they run.
  Tabulator(std::span<const Counter> counters, std::span<const Reading> readings, const TableOptions& options);

  /// What was counted after `earlier`, which may be empty. The lines have no metrics yet.
  std::vector<CounterLine> lines(std::span<const Reading> readings, std::span<const Reading> earlier = {}) const;
  CounterLine task_line(const TaskCount& task) const;

 private:
  CounterLine blank_line(size_t request, Scope scope) const;
  void set_value(CounterLine& line, size_t request) const;

  std::span<const Counter> counters_;
  CoreSums core_sums_;
  TableOptions options_;
  std::vector<CounterLine> lines_;
  std::vector<size_t> request_of_line_;
  std::vector<size_t> line_of_reading_;
};

/// The mean of runs of the same events, with the spread.
CounterTable mean_of_runs(std::span<const CounterTable> runs);

}  // namespace scorch::counting
