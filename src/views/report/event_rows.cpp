#include "views/report/event_rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/short_name.h"
#include "views/report/heap_overview.h"

namespace scorch::report {
namespace {

/// The function, or where no key has it all the keys' values.
std::string name_of_row(const profile::Profile& profile, const analysis::Keys& keys, const analysis::Row& row) {
  std::vector<std::string> parts;
  for (const analysis::Key& key : keys) {
    if (key.aspect() == analysis::Aspect::function) parts.clear();
    parts.push_back(short_name(key.text(profile, row.values), "..."));
  }
  return fmt::format("{}", fmt::join(parts, " "));
}

/// The estimates of the heap need to know each row's entries.
analysis::BreakdownOptions with_rows_of_blocks(analysis::BreakdownOptions options, const profile::Event& event) {
  options.entry_rows = records::is_of_heap(event.kind);
  return options;
}

}  // namespace

std::vector<EventId> shown_events(const profile::Profile& profile, bool with_those_of_metrics) {
  std::vector<EventId> events;
  for (const EventId id : profile.events.ids()) {
    const profile::Event& event = profile.events[id];
    if (event.total.samples > 0 && event.is_listed && (with_those_of_metrics || !event.serves_metrics))
      events.push_back(id);
  }
  return events;
}

EventRows::EventRows(const profile::Profile& profile, const ReportView& view, analysis::BreakdownOptions options,
                     const profile::Event& event, bool leading)
    : profile_(profile),
      view_(view),
      breakdown_(profile, with_rows_of_blocks(std::move(options), event)),
      shown_(view.shown_rows(breakdown_, event)) {
  if (leading) metrics_ = analysis::MetricColumns(profile);
  if (leading && view.side_by_side) grouped_ = shown_events(profile, true);
  if (metrics_.empty() && grouped_.empty()) {
    if (!has_aspect(view.keys, analysis::Aspect::time)) return;
    rows_.assign(shown_.begin(), shown_.end());
    std::ranges::stable_sort(rows_, {}, [](const analysis::Row& row) { return row.values.time; });
    shown_ = rows_;
    return;
  }

  std::vector<EventId> events;
  std::ranges::set_union(metrics_.events(), grouped_, std::back_inserter(events));
  const analysis::SideBySide& sides = sides_.emplace(profile, breakdown_, events, view.side_by_side);
  for (size_t row = 0; row < sides.rows().size(); ++row) {
    if (row >= shown_.size() && !is_shown(sides.weights()[row])) continue;
    rows_.push_back(sides.rows()[row]);
    weights_.push_back(&sides.weights()[row]);
  }
  shown_ = rows_;
}

bool EventRows::is_shown(const analysis::SideBySide::Weights& weights) const {
  return std::ranges::any_of(grouped_, [&](EventId event) {
    const profile::Weight& total = weights.total[raw(event)];
    return total.samples > 0 &&
           analysis::share(total, view_.whole(profile_.events[event])) >= view_.least_percent / 100;
  });
}

void EventRows::add_data_columns(table::Table& table) const {
  if (is_of_heap()) add_estimate_columns(table, profile_, breakdown_, shown_);
  using Weights = analysis::SideBySide::Weights;
  const auto add_group = [&](const char* group, analysis::EventWeights Weights::*list,
                             uint64_t profile::Weight::*count) {
    std::vector<std::string> names;
    for (const EventId event : grouped_) {
      const auto namesakes = std::ranges::count(names, profile_.events[event].name);
      names.push_back(profile_.events[event].name);
      table.columns.push_back(
          {.name = namesakes == 0 ? names.back() : fmt::format("{}#{}", names.back(), namesakes + 1),
           .cell = [=, this](size_t row) { return (weights(row).*list)[raw(event)].*count; },
           .group = group});
    }
  };
  add_group("group_samples", &Weights::self, &profile::Weight::samples);
  add_group("group_period", &Weights::self, &profile::Weight::period);
  if (view_.children) add_group("group_total_period", &Weights::total, &profile::Weight::period);

  for (const analysis::MetricColumn& column : metrics_.all()) {
    const auto cell = [this, &column](size_t row) {
      const std::optional<double> value = column.value(weights(row).self);
      return value ? table::Cell(*value) : table::Cell();
    };
    table.columns.push_back({.name = column.metric().full_name(), .cell = cell, .group = "metrics", .decimals = 9});
  }
  if (metrics_.empty()) return;
  table.columns.push_back({.name = "rough_metrics", .cell = [this](size_t row) {
                             std::string names;
                             for (const analysis::MetricColumn& column : metrics_.all()) {
                               if (column.is_rough(weights(row).self))
                                 names += (names.empty() ? "" : " ") + column.metric().full_name();
                             }
                             return names.empty() ? table::Cell() : names;
                           }});
  table.columns.push_back({.name = "verdict", .cell = [this](size_t row) {
                             const std::string verdict = metrics_.verdict(weights(row).self);
                             return verdict.empty() ? table::Cell() : verdict;
                           }});
}

void EventRows::add_metric_columns(table::Table& table, bool with_details) const {
  const std::vector<const analysis::MetricColumn*> overview = metrics_.overview();
  for (const analysis::MetricColumn& column : metrics_.all()) {
    if (!with_details && std::ranges::count(overview, &column) == 0) continue;
    table.columns.push_back(
        {.heading = column.heading(), .cell = [this, &column](size_t row) { return column.text(weights(row).self); }});
  }
}

std::vector<std::string> EventRows::verdicts() const {
  constexpr size_t most_verdicts = 3;
  if (metrics_.empty()) return {};
  std::vector<size_t> order(rows_.size());
  std::iota(order.begin(), order.end(), size_t{0});
  std::ranges::stable_sort(order, analysis::heavier, [&](size_t row) { return rows_[row].self; });
  std::vector<std::string> verdicts;
  for (const size_t row : std::span(order).first(std::min(order.size(), most_verdicts))) {
    const std::string verdict = metrics_.verdict(weights(row).self);
    if (!verdict.empty())
      verdicts.push_back(fmt::format("{}: {}", name_of_row(profile_, view_.keys, rows_[row]), verdict));
  }
  return verdicts;
}

}  // namespace scorch::report
