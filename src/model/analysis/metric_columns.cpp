#include "model/analysis/metric_columns.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/text.h"
#include "model/profile/filter.h"
#include "perf/kernel/spelling.h"
#include "perf/metrics/meanings.h"

namespace scorch::analysis {
namespace {

const metrics::Meaning* meaning_of_share(const records::Metric& metric) {
  return metric.is_share() ? metrics::meaning_of(metric.name) : nullptr;
}

/// Those that a formula may mean by `wanted`, and first one that has exactly that name. "cycles#2" is a further
/// `cycles`.
std::vector<EventId> events_named(std::string_view wanted, const profile::Profile& profile) {
  std::vector<EventId> found;
  for (const EventId id : profile.events.ids()) {
    const std::string_view name = profile.events[id].name;
    const bool is_named = profile::names_event_with_any_modifiers(wanted, name) ||
                          profile::names_event_with_any_modifiers(wanted, name.substr(0, name.rfind('#')));
    if (is_named) found.push_back(id);
  }
  std::stable_partition(found.begin(), found.end(), [&](EventId id) { return profile.events[id].name == wanted; });
  return found;
}

Result<> check_operand(const metrics::OwnMetric& own, const metrics::Formula::Operand& operand,
                       const profile::Profile& profile) {
  const std::string place = own.formula.place_of(operand.begin);
  if (!operand.is_event) {
    return fail_usage("--metric {}: '{}' is not in braces, {}. A recording has only its events, as in {{cycles}}.",
                      own.name, operand.text, place);
  }
  if (!events_named(operand.text, profile).empty()) return {};
  std::vector<std::string> names;
  for (const profile::Event& event : profile.events) {
    names.push_back(event.name);
  }
  return fail("--metric {}: the recording has no event '{}', {}.{} It has {}.", own.name, operand.text, place,
              kernel::spelling_hint(operand.text, names), fmt::join(names, ", "));
}

/// For each of the formula's events, its place. The events of one group cover the same time, so they come first.
Result<std::vector<std::vector<uint32_t>>> places_of_events(const metrics::OwnMetric& own,
                                                            const profile::Profile& profile) {
  const auto places_in = [&](std::optional<uint32_t> group) {
    std::vector<std::vector<uint32_t>> places;
    for (const std::string& name : own.formula.events()) {
      const std::vector<EventId> found = events_named(name, profile);
      const auto chosen =
          std::ranges::find_if(found, [&](EventId id) { return !group || profile.events[id].group == group; });
      if (chosen != found.end()) places.push_back({raw(*chosen)});
    }
    return places;
  };
  const size_t count = own.formula.events().size();
  for (const profile::Event& event : profile.events) {
    if (auto places = places_in(event.group); event.group && count > 1 && places.size() == count) return places;
  }
  std::vector<std::vector<uint32_t>> places = places_in(std::nullopt);
  const auto is_in_group = [&](const std::vector<uint32_t>& place) {
    return profile.events[EventId{place[0]}].group.has_value();
  };
  if (profile.metadata.metric_events_take_turns && count > 1 && std::ranges::any_of(places, is_in_group)) {
    return fail(
        "--metric {}: its events took turns on the counters in different groups. Give the formula to 'scorch record'.",
        own.name);
  }
  return places;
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

size_t MetricColumn::width() const {
  return std::max<size_t>(display_width(printable(heading())), 7);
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

std::vector<metrics::Amount> MetricColumn::amounts_in(std::span<const Weight> weights) const {
  std::vector<metrics::Amount> amounts;
  for (const std::vector<uint32_t>& places : metric_.events) {
    metrics::Amount& amount = amounts.emplace_back();
    for (const uint32_t place : places) {
      amount.count += static_cast<double>(weights[place].period);
      amount.samples += static_cast<double>(weights[place].samples);
    }
  }
  return amounts;
}

std::optional<double> MetricColumn::value(std::span<const Weight> weights, double least_samples) const {
  const std::optional<double> result =
      weights.empty() ? std::nullopt : formula_.evaluate(amounts_in(weights), least_samples);
  return result ? std::optional(metrics::shown_value(metric_, *result)) : std::nullopt;
}

/// Moves each event by its standard error in turn, and adds up what that does to the result.
bool MetricColumn::is_rough(std::span<const Weight> weights) const {
  if (!value(weights)) return false;
  std::vector<metrics::Amount> amounts = amounts_in(weights);
  const double result = formula_.evaluate(amounts).value_or(0);
  double variance = 0;
  for (metrics::Amount& amount : amounts) {
    const metrics::Amount seen = amount;
    const double growth = 1 + 1 / std::sqrt(std::max(seen.samples, 1.0));
    amount = {seen.count * growth, seen.samples * growth};
    variance += std::pow(formula_.evaluate(amounts).value_or(result) - result, 2);
    amount = seen;
  }
  return std::sqrt(variance) > (metric_.is_share() ? 0.1 : std::abs(result) / 4);
}

std::string MetricColumn::text(std::span<const Weight> weights) const {
  const std::optional<double> shown = value(weights);
  return shown ? (is_rough(weights) ? "~" : "") + metrics::value_text(*shown, metric_.is_share()) : "-";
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
    for (const metrics::Formula::Operand& operand : definition.formula.operands()) {
      SCORCH_TRY(check_operand(definition, operand, profile));
    }
    SCORCH_ASSIGN(metric.events, places_of_events(definition, profile));
    std::erase_if(profile.metadata.metrics, [&](const records::Metric& old) { return old.full_name() == metric.name; });
    profile.metadata.metrics.push_back(std::move(metric));
  }
  return {};
}

}  // namespace scorch::analysis
