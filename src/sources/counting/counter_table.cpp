#include "sources/counting/counter_table.h"

#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "perf/kernel/cpus.h"
#include "perf/kernel/proc.h"
#include "perf/records/core_part.h"

namespace scorch::counting {
namespace {

Scope group_of_cpu(int cpu, const TableOptions& options) {
  if (options.cpu_groups == CpuGroups::none) return {};
  const kernel::CpuPlace place = kernel::place_of_cpu(options.sysfs, cpu);
  if (options.cpu_groups == CpuGroups::nodes) return {.node = place.node};
  return {.socket = place.socket,
          .die = options.cpu_groups == CpuGroups::sockets ? -1 : place.die,
          .core = options.cpu_groups == CpuGroups::cores ? place.core : -1};
}

/// `groups` remembers the group of each CPU.
Scope scope_of(const kernel::Placement& place, const TableOptions& options, std::map<int, Scope>& groups) {
  const auto [group, is_new] = groups.try_emplace(place.cpu);
  if (is_new) group->second = group_of_cpu(place.cpu, options);
  Scope scope = group->second;
  if (place.cgroup) scope.cgroup = place.cgroup->name;
  if (options.per_cpu) scope.cpu = place.cpu;
  if (options.per_thread) {
    scope.pid = place.pid;
    scope.tid = place.tid;
  }
  return scope;
}

/// For each request, the one whose lines it adds to: its first part, or itself.
std::vector<size_t> merged_requests(std::span<const Counter> counters, const CoreSums& core_sums, bool merge) {
  std::vector<size_t> owners = first_parts(counters);
  for (size_t request = 0; request < counters.size(); ++request) {
    if (counters[request].event.core_kind) owners[request] = core_sums.first_part(request);
    if (!merge) owners[request] = request;
  }
  return owners;
}

struct MeanAndSpread {
  long double mean = 0;
  std::optional<double> spread;
};

MeanAndSpread mean_and_spread(std::span<const long double> values) {
  const auto count = static_cast<long double>(values.size());
  const long double mean = std::accumulate(values.begin(), values.end(), 0.0L) / count;
  if (values.size() < 2) return {mean, std::nullopt};
  long double squares = 0;
  for (const long double value : values) {
    squares += (value - mean) * (value - mean);
  }
  return {mean, mean == 0 ? 0 : static_cast<double>(100 * std::sqrt(squares / (count - 1) / count) / mean)};
}

CounterLine mean_of_line(std::span<const CounterTable> runs, size_t index) {
  CounterLine line = runs.front().lines[index];
  Count sum;
  std::vector<long double> values;
  for (const CounterTable& run : runs) {
    // A CPU that went offline between runs leaves fewer lines.
    if (index >= run.lines.size() || run.lines[index].scope != line.scope) continue;
    sum += run.lines[index].count;
    line.has_untimed_part |= run.lines[index].has_untimed_part;
    if (const auto& value = run.lines[index].value) values.push_back(*value);
  }
  line.count = {sum.raw / runs.size(), sum.enabled / runs.size(), sum.running / runs.size()};
  if (values.empty()) return line;
  const MeanAndSpread result = mean_and_spread(values);
  line.value = result.mean;
  line.spread = result.spread;
  return line;
}

}  // namespace

Tabulator::Tabulator(std::span<const Counter> counters, std::span<const Reading> readings, const TableOptions& options)
    : counters_(counters), core_sums_(counters), options_(options) {
  const std::vector<size_t> owners = merged_requests(counters, core_sums_, options.merge);
  std::vector<std::map<Scope, size_t>> lines_by_scope(counters.size());
  std::map<int, Scope> groups;
  for (const Reading& reading : readings) {
    lines_by_scope[owners[reading.request]][scope_of(reading.place, options, groups)];
  }
  const kernel::Proc proc;
  for (size_t request = 0; request < counters.size(); ++request) {
    if (owners[request] != request) continue;
    const bool has_readings = !lines_by_scope[request].empty();
    if (!has_readings) lines_by_scope[request][Scope()];
    for (auto& [scope, index] : lines_by_scope[request]) {
      index = lines_.size();
      CounterLine& line = lines_.emplace_back(blank_line(request, scope));
      line.supported = has_readings || !counters[request].unsupported;
      if (scope.tid >= 0) line.scope.comm = proc.status(scope.tid).value_or(kernel::ThreadStatus{}).name;
    }
  }
  std::set<std::pair<size_t, int>> cpus_of_lines;
  for (const Reading& reading : readings) {
    const size_t line = lines_by_scope[owners[reading.request]][scope_of(reading.place, options, groups)];
    line_of_reading_.push_back(line);
    const bool has_groups = options.cpu_groups != CpuGroups::none;
    if (has_groups && cpus_of_lines.emplace(line, reading.place.cpu).second) ++lines_[line].cpu_count;
  }
}

CounterLine Tabulator::blank_line(size_t request, Scope scope) const {
  const kernel::EventSpec& event = counters_[request].event;
  CounterLine line{.event = event.name,
                   .request = request,
                   .attr = records::without_extended_type(event.attr),
                   .scope = std::move(scope),
                   .unit = event.unit};
  const bool is_sum = options_.merge && (!event.core_kind || core_sums_.is_summed(request));
  if (event.one_of_several && !is_sum) line.event += " [" + event.pmu + "]";
  if (event.core_kind && is_sum) line.event = records::name_on_all_cores(event.name, event.pmu);
  if (event.core_kind && !is_sum) line.core_pmu = event.pmu;
  if (line.is_clock()) line.unit = "ns";
  line.is_fractional = event.scale != 1;
  return line;
}

void Tabulator::set_value(CounterLine& line, size_t request) const {
  const std::optional<uint64_t> scaled = line.count.scaled();
  if (!scaled) return;
  line.value = static_cast<long double>(options_.scale ? *scaled : line.count.raw) * counters_[request].event.scale;
}

std::vector<CounterLine> Tabulator::lines(std::span<const Reading> readings, std::span<const Reading> earlier) const {
  std::vector<CounterLine> lines = lines_;
  for (size_t index = 0; index < readings.size(); ++index) {
    Count count = readings[index].count;
    if (!earlier.empty()) count = count - earlier[index].count;
    if (counters_[readings[index].request].event.is_snapshot) count.raw = readings[index].count.raw;
    CounterLine& line = lines[line_of_reading_[index]];
    line.count += count;
    line.has_untimed_part |= count.is_untimed();
  }
  for (CounterLine& line : lines) {
    set_value(line, line.request);
  }
  return lines;
}

CounterLine Tabulator::task_line(const TaskCount& task) const {
  CounterLine line =
      blank_line(task.request, {.cgroup = {}, .cpu = task.cpu, .pid = task.pid, .tid = task.tid, .comm = task.name});
  line.count = task.count;
  if (task.kind == TaskCount::Kind::time_slice) {
    line.value = static_cast<long double>(task.count.raw) * counters_[task.request].event.scale;
  } else {
    set_value(line, task.request);
  }
  return line;
}

CounterTable mean_of_runs(std::span<const CounterTable> runs) {
  CounterTable table = runs.front();
  table.runs = runs.size();
  if (runs.size() == 1) return table;
  for (size_t index = 0; index < table.lines.size(); ++index) {
    table.lines[index] = mean_of_line(runs, index);
  }

  std::vector<long double> times;
  Nanoseconds user_time = 0;
  Nanoseconds system_time = 0;
  for (const CounterTable& run : runs) {
    times.push_back(static_cast<long double>(run.elapsed));
    user_time += run.user_time.value_or(0);
    system_time += run.system_time.value_or(0);
  }
  const MeanAndSpread elapsed = mean_and_spread(times);
  table.elapsed = static_cast<Nanoseconds>(elapsed.mean);
  table.elapsed_spread = elapsed.spread;
  if (table.user_time) table.user_time = user_time / runs.size();
  if (table.system_time) table.system_time = system_time / runs.size();
  return table;
}

}  // namespace scorch::counting
