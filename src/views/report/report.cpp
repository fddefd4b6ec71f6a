// The report for other programs. report_text.cpp has the one for people.
#include "views/report/report.h"

#include <algorithm>
#include <deque>

#include "model/profile/recorded_events.h"
#include "views/report/columns.h"
#include "views/report/event_rows.h"
#include "views/report/heap_overview.h"
#include "views/report/wall_overview.h"
#include "views/table/csv.h"
#include "views/table/json.h"

namespace scorch::report {
namespace {

using analysis::Row;

bool is_leading(const profile::Profile& profile, EventId event) {
  const std::vector<EventId> shown = shown_events(profile);
  return !shown.empty() && shown.front() == event;
}

enum class Percentages : uint8_t { left_out, shown };

table::Table data_table(const profile::Profile& profile, const ReportView& view, std::span<const Row> rows,
                        profile::Weight whole, Percentages percentages) {
  table::Table table{.row_count = rows.size()};
  const auto add_weight = [&](const std::string& prefix, profile::Weight Row::*weight) {
    if (percentages == Percentages::shown) {
      table.columns.push_back({.name = prefix + "percent", .role = table::Role::share, .cell = [=](size_t row) {
                                 return 100 * analysis::share(rows[row].*weight, whole);
                               }});
    }
    table.columns.push_back(
        {.name = prefix + "samples", .cell = [=](size_t row) { return (rows[row].*weight).samples; }});
    table.columns.push_back(
        {.name = prefix + "period", .cell = [=](size_t row) { return (rows[row].*weight).period; }});
  };
  add_weight("", &Row::self);
  if (view.children) add_weight("total_", &Row::total);
  add_key_columns(table, profile, view.keys, rows);
  return table;
}

analysis::BreakdownOptions data_options(const analysis::Selection& selection, const ReportView& view) {
  return {.selection = selection, .keys = view.keys, .children = view.children};
}

void write_json_event(JsonWriter& json, const profile::Profile& profile, const ReportView& view,
                      const profile::Event& event, const analysis::Selection& selection) {
  std::optional<EventRows> rows;
  table::Table table;
  if (event.total.samples > 0) {
    rows.emplace(profile, view, data_options(selection, view), event, is_leading(profile, selection.event));
    table = data_table(profile, view, rows->rows(), view.whole(event), Percentages::left_out);
    rows->add_data_columns(table);
  }
  begin_json_event(json, event);
  table::write_json(json.key("rows"), table);
  json.end_object();
}

void write_json_part(JsonWriter& json, const profile::Profile& profile, const ReportView& view, EventId sum,
                     const profile::EventPart& part) {
  const auto pmus = profile.attributes.column(profile::attribute::pmu);
  const analysis::Selection selection{
      sum, [&](const profile::Entry& entry) { return pmus.text(entry.attributes) == part.pmu; }};
  profile::Event event{.name = part.name};
  for (const profile::Entry& entry : profile.entries) {
    if (selection.holds(entry)) event.total += entry.weight;
  }
  write_json_event(json, profile, view, event, selection);
}

}  // namespace

profile::Weight ReportView::whole(const profile::Event& event) const {
  profile::Weight weight = event.total;
  if (!relative) weight += event.filtered_out;
  return weight;
}

std::span<const Row> ReportView::shown_rows(const analysis::Breakdown& breakdown, const profile::Event& event) const {
  const auto end = std::ranges::partition_point(breakdown.rows(), [&](const Row& row) {
    return analysis::share(row.total, whole(event)) >= least_percent / 100;
  });
  return {breakdown.rows().begin(), end};
}

void write_report_json(Output& output, const profile::Profile& profile, const ReportView& view,
                       std::span<const analysis::Finding> findings) {
  JsonWriter json(output);
  json.begin_object().key("events").begin_array();
  // Scripts rely on one entry for each event of the file, so the sums over kinds of core have a list of their own.
  for (const auto& [id, part] : profile::recorded_events(profile)) {
    if (part != nullptr) {
      write_json_part(json, profile, view, id, *part);
    } else {
      write_json_event(json, profile, view, profile.events[id], {id});
    }
  }
  const auto is_sum = [](const profile::Event& event) { return !event.parts.empty(); };
  if (std::ranges::any_of(profile.events, is_sum)) json.end_array().key("sums").begin_array();
  for (const EventId id : profile.events.ids()) {
    if (is_sum(profile.events[id])) write_json_event(json, profile, view, profile.events[id], {id});
  }
  json.end_array();
  if (const std::optional<WallOverview> overview = WallOverview::of(profile))
    write_overview_json(json.key("overview"), overview->sections());
  if (const HeapOverview heap(profile); !heap.sections().empty())
    write_overview_json(json.key("heap"), heap.sections());
  end_json_report(json, profile, findings);
}

void write_report_csv(Output& output, const profile::Profile& profile, const ReportView& view) {
  std::deque<EventRows> all_rows;
  std::vector<table::Table> tables;
  const auto add_table = [&](const profile::Event& event, std::span<const Row> rows) {
    table::Table& table = tables.emplace_back(data_table(profile, view, rows, view.whole(event), Percentages::shown));
    table.columns.insert(table.columns.begin(), table::constant_column("event", event.name));
  };
  for (const EventId id : shown_events(profile)) {
    const profile::Event& event = profile.events[id];
    const EventRows& rows = all_rows.emplace_back(profile, view, data_options({id}, view), event, tables.empty());
    add_table(event, rows.rows());
    rows.add_data_columns(tables.back());
    if (view.side_by_side) break;
  }
  // A report without samples still has its header.
  if (tables.empty()) add_table({}, {});
  table::write_csv(output, tables);
}

}  // namespace scorch::report
