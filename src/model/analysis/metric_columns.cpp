#include "model/analysis/metric_columns.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "model/profile/filter.h"
#include "perf/kernel/spelling.h"
#include "perf/metrics/meanings.h"

namespace scorch::analysis {
namespace {

const metrics::Meaning* meaning_of_share(const records::Metric& metric) {
  return metric.is_share() ? metrics::meaning_of(metric.name) : nullptr;
}

Result<uint32_t> event_named(const metrics::OwnMetric& own, const metrics::Formula::Operand& operand,
                             const profile::Profile& profile) {
  const std::string place = own.formula.place_of(operand.begin);
  if (!operand.is_event) {
    return fail_usage("--metric {}: '{}' is not in braces, {}. A recording has only its events, as in {{cycles}}.",
                      own.name, operand.text, place);
  }
  std::vector<std::string> names;
  for (const profile::Event& event : profile.events) {
    names.push_back(event.name);
  }
  auto found = std::ranges::find(names, operand.text);
  if (found == names.end()) {
    found =
        std::ranges::find_if(names, [&](const std::string& name) { return profile::names_event(operand.text, name); });
  }
  if (found != names.end()) return static_cast<uint32_t>(found - names.begin());
  return fail("--metric {}: the recording has no event '{}', {}.{} It has {}.", own.name, operand.text, place,
              kernel::spelling_hint(operand.text, names), fmt::join(names, ", "));
}

}  // namespace

std::optional<MetricColumn> MetricColumn::of(records::Metric metric, size_t event_count) {
  Result<metrics::Formula> formula = metrics::Formula::parse(metric.formula);
  if (!formula || formula->has_names() || formula->events().size() != metric.events.size()) return std::nullopt;
  for (const std::vector<uint32_t>& places : metric.events) {
    if (places.empty() || std::ranges::max(places) >= event_count) return std::nullopt;
  }
  MetricColumn column;
  column.metric_ = std::move(metric);
  column.formula_ = std::move(*formula);
  return column;
}

MetricColumn MetricColumn::weight_of(std::span<const EventId> events) {
  records::Metric metric{.name = "weight", .formula = "1"};
  for (const EventId event : events) {
    metric.events.push_back({raw(event)});
    metric.formula += event == events.back() ? fmt::format(" / (samples({{{}}}) + 1)", raw(event))
                                             : fmt::format(" * samples({{{}}})", raw(event));
  }
  MetricColumn column = of(std::move(metric), SIZE_MAX).value_or(MetricColumn());
  column.least_samples_ = 0;
  return column;
}

std::string MetricColumn::heading() const {
  const metrics::Meaning* meaning = metrics::meaning_of(metric_.name);
  const std::string name(meaning != nullptr && meaning->unit == metric_.unit ? meaning->heading : metric_.name);
  // The end of a PMU's name is enough to tell the kinds of core apart: "atom", "a53".
  return metric_.pmu.empty() ? name : metric_.pmu.substr(metric_.pmu.rfind('_') + 1) + '/' + name;
}

bool MetricColumn::is_detail() const {
  const metrics::Meaning* meaning = meaning_of_share(metric_);
  return meaning != nullptr && !meaning->parent.empty();
}

std::optional<double> MetricColumn::value(std::span<const Weight> weights) const {
  return value(weights, least_samples_);
}

std::optional<double> MetricColumn::value(std::span<const Weight> weights, double least_samples) const {
  if (weights.empty()) return std::nullopt;
  std::vector<metrics::Amount> amounts;
  for (const std::vector<uint32_t>& places : metric_.events) {
    metrics::Amount& amount = amounts.emplace_back();
    for (const uint32_t place : places) {
      amount.count += static_cast<double>(weights[place].period);
      amount.samples += static_cast<double>(weights[place].samples);
    }
  }
  const std::optional<double> result = formula_.evaluate(amounts, least_samples);
  return result ? std::optional(metrics::shown_value(metric_, *result)) : std::nullopt;
}

std::string MetricColumn::text(std::span<const Weight> weights) const {
  const std::optional<double> shown = value(weights);
  return shown ? metrics::value_text(*shown, metric_.is_share()) : "-";
}

MetricColumns::MetricColumns(const profile::Profile& profile) {
  std::set<uint32_t> used;
  for (const records::Metric& metric : profile.metadata.metrics) {
    std::optional<MetricColumn> column = MetricColumn::of(metric, profile.events.size());
    if (!column) continue;
    columns_.push_back(std::move(*column));
    for (const std::vector<uint32_t>& places : metric.events) {
      used.insert(places.begin(), places.end());
    }
  }
  for (const uint32_t place : used) {
    events_.push_back(EventId{place});
  }
}

std::vector<const MetricColumn*> MetricColumns::overview() const {
  std::vector<const MetricColumn*> chosen;
  for (const MetricColumn& column : columns_) {
    const auto is_its_whole = [&](const MetricColumn& other) {
      return other.metric().name == metrics::meaning_of(column.metric().name)->parent;
    };
    if (!column.is_detail() || std::ranges::none_of(columns_, is_its_whole)) chosen.push_back(&column);
  }
  return chosen;
}

std::string MetricColumns::verdict(std::span<const Weight> weights) const {
  // Advice asks for more evidence than a figure in a column does.
  constexpr double least_samples = 50;
  std::map<std::string_view, std::vector<metrics::ShownValue>> by_kind;
  for (const MetricColumn& column : columns_) {
    const records::Metric& metric = column.metric();
    if (meaning_of_share(metric) == nullptr) continue;
    if (const auto shown = column.value(weights, least_samples)) by_kind[metric.pmu].push_back({metric.name, *shown});
  }
  std::vector<std::string> verdicts;
  for (const auto& [kind, values] : by_kind) {
    const std::optional<metrics::Verdict> verdict = metrics::verdict_on(values);
    if (!verdict) continue;
    verdicts.push_back(fmt::format("{}{}; next: {}", verdict->finding, kind.empty() ? "" : fmt::format(" on {}", kind),
                                   verdict->next_step));
  }
  return fmt::format("{}", fmt::join(verdicts, ". "));
}

Result<> add_own_metrics(std::span<const metrics::OwnMetric> own, profile::Profile& profile) {
  for (const metrics::OwnMetric& definition : own) {
    records::Metric metric{.name = definition.name, .formula = definition.formula.text()};
    std::set<std::string_view> seen;
    for (const metrics::Formula::Operand& operand : definition.formula.operands()) {
      SCORCH_ASSIGN(const uint32_t event, event_named(definition, operand, profile));
      if (seen.insert(operand.text).second) metric.events.push_back({event});
    }
    std::erase_if(profile.metadata.metrics, [&](const records::Metric& old) { return old.full_name() == metric.name; });
    profile.metadata.metrics.push_back(std::move(metric));
  }
  return {};
}

}  // namespace scorch::analysis
