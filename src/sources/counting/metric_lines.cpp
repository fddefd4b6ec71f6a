#include "sources/counting/metric_lines.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "perf/metrics/meanings.h"

namespace scorch::counting {
namespace {

using Lines = std::vector<const CounterLine*>;

/// A counter also sees the kernel start and stop it, which swamps a count below this.
constexpr uint64_t fewest_hardware_counts = 10'000;
/// Events take turns every few milliseconds, so a count of less time than this comes from a turn or two.
constexpr Nanoseconds shortest_turns = 20'000'000;

constexpr std::string_view too_few_counts = "too few counts to trust";

std::string caveat_on(const Lines& lines, double coverage) {
  bool has_few_turns = false;
  std::optional<uint64_t> most_in_hardware;
  for (const CounterLine* line : lines) {
    has_few_turns |= line->count.coverage() < 1 && line->count.running < shortest_turns;
    if (kernel::is_hardware(line->attr)) most_in_hardware = std::max(most_in_hardware.value_or(0), line->count.raw);
  }
  if (has_few_turns || most_in_hardware.value_or(UINT64_MAX) < fewest_hardware_counts)
    return std::string(too_few_counts);
  return coverage < 1 ? fmt::format("estimated from {:.0f}% of the time", std::min(100 * coverage, 99.0)) : "";
}

/// Nothing if the scope lacks one of the events, as a CPU of the other kind does. `unsupported` are the lines of the
/// events that could not be opened anywhere.
std::optional<MetricLine> metric_in(const records::Metric& metric, const metrics::Formula& formula, const Lines& lines,
                                    const Lines& unsupported) {
  MetricLine result{.name = metric.name, .core_pmu = metric.pmu, .unit = metric.unit};
  std::vector<metrics::Amount> amounts;
  Lines used;
  for (const std::vector<uint32_t>& places : metric.events) {
    const auto is_its = [&](const CounterLine* line) { return std::ranges::count(places, line->request) > 0; };
    if (const auto line = std::ranges::find_if(unsupported, is_its); line != unsupported.end()) {
      result.note = (*line)->event + " is not supported";
      return result;
    }
    const size_t first = used.size();
    std::ranges::copy_if(lines, std::back_inserter(used), is_its);
    if (used.size() == first) return std::nullopt;
    metrics::Amount& amount = amounts.emplace_back();
    bool has_value = false;
    for (const CounterLine* line : std::span(used).subspan(first)) {
      amount.count += static_cast<double>(line->value.value_or(0));
      has_value |= line->value.has_value();
      result.coverage = std::min(result.coverage, line->count.coverage());
    }
    amount.samples = amount.count;
    if (!has_value && result.note.empty()) result.note = used[first]->event + " was not counted";
  }
  if (!result.note.empty()) return result;
  const std::optional<double> value = formula.evaluate(amounts);
  if (value) result.value = metrics::shown_value(metric, *value);
  result.note = value ? caveat_on(used, result.coverage) : "it divides by a count of 0";
  return result;
}

/// The lines are of one scope.
void add_verdicts(std::span<MetricLine> lines) {
  std::map<std::string_view, std::vector<metrics::ShownValue>> by_kind;
  for (const MetricLine& line : lines) {
    if (line.value && line.unit == "%" && line.note != too_few_counts)
      by_kind[line.core_pmu].push_back({line.name, *line.value});
  }
  for (const auto& [kind, values] : by_kind) {
    const std::optional<metrics::Verdict> verdict = metrics::verdict_on(values);
    for (MetricLine& line : lines) {
      if (!verdict || line.core_pmu != kind || line.name != verdict->metric) continue;
      line.verdict = verdict->finding + "; next: scorch record --topdown, to find the functions";
    }
  }
}

}  // namespace

void add_metrics(const metrics::Plan& plan, CounterTable& table) {
  std::vector<metrics::Formula> formulas;
  formulas.reserve(plan.metrics.list.size());
  for (const records::Metric& metric : plan.metrics.list) {
    formulas.push_back(metrics::Formula::parse(metric.formula).value_or(metrics::Formula()));
  }
  std::map<Scope, Lines> by_scope;
  Lines unsupported;
  for (const CounterLine& line : table.lines) {
    (line.supported ? by_scope[line.scope] : unsupported).push_back(&line);
  }
  if (by_scope.empty()) by_scope[Scope()];

  for (const auto& [scope, lines] : by_scope) {
    std::vector<MetricLine> found;
    for (size_t index = 0; index < formulas.size(); ++index) {
      if (auto line = metric_in(plan.metrics.list[index], formulas[index], lines, unsupported)) found.push_back(*line);
    }
    for (const metrics::MissingMetric& missing : plan.missing) {
      found.push_back({.name = missing.name, .note = missing.reason});
    }
    add_verdicts(found);
    for (MetricLine& line : found) {
      line.scope = scope;
      line.cpu_count = lines.empty() ? 0 : lines.front()->cpu_count;
      table.metrics.push_back(std::move(line));
    }
  }
}

void keep_only_metrics(CounterTable& table) {
  const std::vector<CounterLine> lines = std::exchange(table.lines, {});
  if (!table.metrics.empty()) return;
  for (const CounterLine& line : lines) {
    if (!line.supported) continue;
    MetricLine& metric =
        table.metrics.emplace_back(MetricLine{.name = line.event, .scope = line.scope, .cpu_count = line.cpu_count});
    if (!line.ratio) continue;
    metric.value = line.ratio->value;
    metric.unit = line.ratio->is_percent ? "%" : line.ratio->unit;
    // A column has one unit.
    if (const size_t power = metric.unit.ends_with("/sec") ? std::string_view("/KMG").find(metric.unit[0]) : 0;
        power > 0) {
      metric.value = line.ratio->value * std::pow(1000, power);
      metric.unit = "/sec";
    }
  }
  std::ranges::stable_sort(table.metrics, {}, &MetricLine::scope);
}

}  // namespace scorch::counting
