#include "views/counters/perf_layout.h"

#include "base/text.h"

namespace scorch::counters {

std::string shown_value(const counting::CounterLine& line, bool with_commas) {
  if (!line.value) return line.supported ? "<not counted>" : "<not supported>";
  const long double value = line.is_clock() ? *line.value / 1e6L : *line.value;
  // fmt 9 drops a decimal when it rounds a long double up to a power of ten, and prints 0.997 as "1.0".
  std::string text = line.is_clock() || line.is_fractional ? fmt::format("{:.2f}", static_cast<double>(value))
                                                           : fmt::format("{:.0f}", value);
  if (!with_commas) return text;
  const size_t point = std::min(text.find('.'), text.size());
  const auto whole = parse_integer<uint64_t>(std::string_view(text).substr(0, point));
  return whole ? with_separators(*whole) + text.substr(point) : text;
}

std::string shown_unit(const counting::CounterLine& line) {
  return line.is_clock() ? "msec" : printable(line.unit);
}

std::string scope_label(const counting::Scope& scope) {
  if (scope.pid >= 0) return fmt::format("{}-{}", printable(scope.comm), scope.tid >= 0 ? scope.tid : scope.pid);
  if (scope.node >= 0) return fmt::format("N{}", scope.node);
  if (scope.core >= 0) return fmt::format("S{}-D{}-C{}", scope.socket, scope.die, scope.core);
  if (scope.die >= 0) return fmt::format("S{}-D{}", scope.socket, scope.die);
  if (scope.socket >= 0) return fmt::format("S{}", scope.socket);
  return scope.cpu >= 0 ? fmt::format("CPU{}", scope.cpu) : "";
}

std::string label_and_cpus(const counting::Scope& scope, size_t cpu_count) {
  return cpu_count == 0 ? scope_label(scope) : fmt::format("{:<11} {:>4}", scope_label(scope), cpu_count);
}

std::string metric_name(const counting::MetricLine& line) {
  return line.core_pmu.empty() ? line.name : line.core_pmu + '/' + line.name;
}

std::string metric_unit_and_name(const counting::MetricLine& line) {
  return line.unit.empty() ? metric_name(line) : line.unit + ' ' + metric_name(line);
}

std::string_view occasion_name(const counting::TaskCount& task) {
  return task.kind == counting::TaskCount::Kind::process ? "exit" : "switch";
}

std::string exact_seconds(Nanoseconds time) {
  return fmt::format("{}.{:09}", time / 1'000'000'000, time % 1'000'000'000);
}

}  // namespace scorch::counters
