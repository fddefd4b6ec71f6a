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
  int node = -1;
  int socket = -1;
  int die = -1;
  int core = -1;

  auto operator<=>(const Scope&) const = default;
};

/// The figure that perf prints beside a count, without being asked.
struct Ratio {
  double value = 0;
  /// "GHz", or for a percentage "of all branches".
  std::string unit;
  bool is_percent = false;
  int decimals = 3;
};

struct CounterLine {
  std::string event;
  /// The place of its event among those that were asked for. For a sum, that of the first part.
  size_t request = 0;
  /// Without an extended type.
  perf_event_attr attr{};
  /// Set if the line covers only one kind of core: "cpu_atom".
  std::string core_pmu;
  Scope scope;
  /// How many CPUs a core, die, socket or node has. 0 for any other scope.
  size_t cpu_count = 0;
  bool supported = true;
  /// Over several runs, the mean.
  Count count;
  /// One of the counts that it adds up is untimed, which their sum no longer shows.
  bool has_untimed_part = false;
  /// In `unit`: scaled for coverage, and by the event's own factor. Nothing where nothing was counted. A long double
  /// holds every 64-bit count exactly.
  std::optional<long double> value;
  std::string unit;
  /// Whether `value` may have a fraction that means something.
  bool is_fractional = false;
  /// Over several runs: the standard error of the mean, in percent of it.
  std::optional<double> spread;
  std::optional<Ratio> ratio;

  bool is_clock() const { return attr.type == PERF_TYPE_SOFTWARE && attr.config <= PERF_COUNT_SW_TASK_CLOCK; }
};

/// The value of a formula in one scope.
struct MetricLine {
  std::string name;
  /// Set if it covers only one kind of core.
  std::string core_pmu;
  Scope scope;
  size_t cpu_count = 0;
  std::optional<double> value;
  std::string unit;
  /// Why there is no value, or what makes it less trustworthy.
  std::string note;
  /// The least share of the time for which one of its events was counted.
  double coverage = 1;
  /// Set for the top-down share that stands out.
  std::string verdict;
};

struct CounterTable {
  std::vector<CounterLine> lines;
  /// By scope.
  std::vector<MetricLine> metrics;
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

/// The parts of the machine whose CPUs share a line.
enum class CpuGroups : uint8_t { none, cores, dies, sockets, nodes };

struct TableOptions {
  bool per_cpu = false;
  CpuGroups cpu_groups = CpuGroups::none;
  bool per_thread = false;
  bool scale = true;
  /// Whether the kinds of core, and the instances of an uncore PMU, share a line.
  bool merge = true;
  /// Tells the groups of CPUs.
  std::string sysfs = "/sys";
};

/// Lays out the lines once, and fills them from any readings of the same CounterSet.
class Tabulator {
 public:
  /// Names the threads, so call it while they run.
  Tabulator(std::span<const Counter> counters, std::span<const Reading> readings, const TableOptions& options);

  /// What was counted after `earlier`, which may be empty. The lines have no ratios yet.
  std::vector<CounterLine> lines(std::span<const Reading> readings, std::span<const Reading> earlier = {}) const;
  CounterLine task_line(const TaskCount& task) const;

 private:
  CounterLine blank_line(size_t request, Scope scope) const;
  void set_value(CounterLine& line, size_t request) const;

  std::span<const Counter> counters_;
  CoreSums core_sums_;
  TableOptions options_;
  std::vector<CounterLine> lines_;
  std::vector<size_t> line_of_reading_;
};

/// The mean of runs of the same events, with the spread.
CounterTable mean_of_runs(std::span<const CounterTable> runs);

}  // namespace scorch::counting
