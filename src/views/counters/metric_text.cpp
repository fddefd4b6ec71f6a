#include "views/counters/metric_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "perf/metrics/meanings.h"
#include "views/counters/perf_layout.h"

namespace scorch::counters {
namespace {

using counting::MetricLine;

std::string without_trailing_spaces(std::string text) {
  text.erase(text.find_last_not_of(' ') + 1);
  return text;
}

std::string number_of(const MetricLine& line) {
  if (!line.value) return "<no value>";
  return line.unit == "%" ? fmt::format("{:.1f}", *line.value) : metrics::value_text(*line.value, false);
}

std::string whole_label(const MetricLine& line) {
  const std::string label = label_and_cpus(line.scope, line.cpu_count);
  return line.scope.cgroup.empty() ? label : fmt::format("{} {}", label, printable(line.scope.cgroup));
}

std::string verdict_of(const MetricLine& line) {
  return printable(line.core_pmu.empty() ? line.verdict : fmt::format("on {}, {}", line.core_pmu, line.verdict));
}

/// The lines of the scope that they start with.
std::span<const MetricLine> first_scope_of(std::span<const MetricLine> lines) {
  return {lines.begin(),
          std::ranges::find_if(lines, [&](const MetricLine& line) { return line.scope != lines[0].scope; })};
}

}  // namespace

std::vector<std::string> metric_rows(std::span<const MetricLine> lines, size_t label_width) {
  std::vector<std::string> rows;
  while (!lines.empty()) {
    const std::span<const MetricLine> scope = first_scope_of(lines);
    const std::string label = padded(label_and_cpus(scope[0].scope, scope[0].cpu_count), label_width);
    for (const MetricLine& line : scope) {
      const metrics::Meaning* meaning = metrics::meaning_of(line.name);
      const bool is_part = meaning != nullptr && std::ranges::count(scope, meaning->parent, &MetricLine::name) > 0;
      std::string row =
          fmt::format("{}{:>18} {} {} {}", label, number_of(line), padded(line.unit, 4),
                      padded((is_part ? "  " : "") + printable(metric_name(line)), 32), printable(line.scope.cgroup));
      if (!line.note.empty()) row += fmt::format("{}({})", line.scope.cgroup.empty() ? "" : " ", printable(line.note));
      rows.push_back(without_trailing_spaces(row));
    }
    for (const MetricLine& line : scope) {
      if (!line.verdict.empty()) rows.push_back(fmt::format("{} # {}", label, verdict_of(line)));
    }
    lines = lines.subspan(scope.size());
  }
  return rows;
}

std::vector<std::string> metric_grid(std::span<const MetricLine> lines) {
  constexpr size_t least_width = 10;
  std::vector<std::string> names;
  std::map<std::string, std::string> units;
  size_t label_width = 0;
  for (const MetricLine& line : lines) {
    if (units.try_emplace(metric_name(line), line.unit).second) names.push_back(metric_name(line));
    label_width = std::max(label_width, display_width(whole_label(line)));
  }
  const auto heading_of = [&](const std::string& name) {
    return printable(units[name].empty() ? name : fmt::format("{} ({})", name, units[name]));
  };
  std::vector<std::string> rows{padded("", label_width)};
  for (const std::string& name : names) {
    rows[0] += fmt::format("  {:>{}}", heading_of(name), least_width);
  }
  while (!lines.empty()) {
    const std::span<const MetricLine> scope = first_scope_of(lines);
    std::string& row = rows.emplace_back(padded(whole_label(scope[0]), label_width));
    std::set<std::string> notes;
    for (const std::string& name : names) {
      const auto line = std::ranges::find(scope, name, metric_name);
      const std::string cell = line == scope.end() ? "" : number_of(*line);
      row += fmt::format("  {:>{}}", cell, std::max(display_width(heading_of(name)), least_width));
      if (line != scope.end() && !line->note.empty()) notes.insert(printable(line->note));
    }
    if (!notes.empty()) row += fmt::format("  ({})", fmt::join(notes, "; "));
    lines = lines.subspan(scope.size());
  }
  return rows;
}

}  // namespace scorch::counters
