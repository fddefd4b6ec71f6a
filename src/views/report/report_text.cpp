#include <algorithm>
#include <utility>

#include "base/quantities.h"
#include "base/text.h"
#include "base/wrapping.h"
#include "views/report/columns.h"
#include "views/report/event_rows.h"
#include "views/report/heap_overview.h"
#include "views/report/hierarchy.h"
#include "views/report/report.h"
#include "views/report/row_trees.h"
#include "views/report/summary.h"
#include "views/report/wall_overview.h"
#include "views/table/text.h"

namespace scorch::report {
namespace {

/// The event's total in a unit for people, in brackets. Empty for a plain count.
std::string amount_text(const profile::Event& event) {
  if (event.unit == profile::Unit::bytes) return fmt::format(" ({})", human_size(event.total.period));
  return event.unit == profile::Unit::nanoseconds ? fmt::format(" ({})", duration_text(event.total.period)) : "";
}

/// The columns of one event's weights. `weight_of(row, with_children)` gives them.
void add_weight_columns(table::Table& table, const ReportView& view, bool children, profile::Weight whole,
                        const std::string& suffix, const std::function<profile::Weight(size_t, bool)>& weight_of) {
  const auto add_share = [&](const char* heading, bool with_children) {
    table.columns.push_back(
        {.heading = heading + suffix,
         .role = table::Role::share,
         .cell = [=](size_t row) { return 100 * analysis::share(weight_of(row, with_children), whole); },
         .least_width = std::string_view("Overhead").size()});
  };
  const auto add_count = [&](const char* heading, uint64_t profile::Weight::*count) {
    table.columns.push_back({.heading = heading + suffix,
                             .cell = [=](size_t row) { return weight_of(row, false).*count; },
                             .least_width = std::to_string(whole.*count).size()});
  };
  if (children) add_share("Children", true);
  add_share(children ? "Self" : "Overhead", false);
  if (view.show_samples) add_count("Samples", &profile::Weight::samples);
  if (view.show_period) add_count("Period", &profile::Weight::period);
}

void arrange_columns(table::Table& table, const std::vector<std::string>& headings) {
  if (headings.empty()) return;
  const auto place = [&](const table::Column& column) { return std::ranges::find(headings, column.heading); };
  std::erase_if(table.columns, [&](const table::Column& column) {
    return column.role != table::Role::key && place(column) == headings.end();
  });
  std::ranges::stable_sort(table.columns, {}, place);
}

/// The profile and the rows must outlive it.
table::Table text_table(const profile::Profile& profile, const ReportView& view, const EventRows& shown,
                        const TextStyle& style) {
  const analysis::BreakdownOptions& options = shown.breakdown().options();
  const std::span<const analysis::Row> rows = shown.rows();
  table::Table table{.row_count = rows.size()};
  if (shown.grouped_events().size() < 2) {
    add_weight_columns(
        table, view, options.children, view.whole(profile.events[options.selection.event]), "",
        [rows](size_t row, bool with_children) { return with_children ? rows[row].total : rows[row].self; });
  }
  for (size_t number = 1; shown.grouped_events().size() > 1 && number <= shown.grouped_events().size(); ++number) {
    const EventId event = shown.grouped_events()[number - 1];
    add_weight_columns(table, view, options.children && profile.events[event].has_stacks,
                       view.whole(profile.events[event]), fmt::format("#{}", number),
                       [&shown, event](size_t row, bool with_children) {
                         return (with_children ? shown.weights(row).total : shown.weights(row).self)[raw(event)];
                       });
  }
  if (shown.is_of_heap()) {
    table.columns.push_back(
        {.heading = "Bytes", .cell = [rows](size_t row) { return human_size(rows[row].total.period); }});
    if (!options.children) add_estimate_columns(table, profile, shown.breakdown(), rows);
  }
  constexpr size_t width_for_all_metrics = 180;
  shown.add_metric_columns(table, style.width == 0 || style.width >= width_for_all_metrics);

  for (const analysis::Key& key : view.keys) {
    if (view.show_addresses && key.aspect() == analysis::Aspect::function) {
      table.columns.push_back(
          {.heading = "Address", .role = table::Role::key, .cell = [&profile, key, rows](size_t row) {
             const uint64_t start = raw(key.function(profile, rows[row].values).start);
             return start == 0 ? table::Cell() : RuntimeAddress{start};
           }});
    }
    const size_t place = table.columns.size();
    add_key_columns(table, profile, {key}, rows);
    if (key.aspect() != analysis::Aspect::function) continue;
    table::Column& column = table.columns[place];
    column.room = 3;
    column.cell = [&profile, key, rows](size_t row) {
      const analysis::KeyValues& values = rows[row].values;
      return std::string{'[', analysis::level_mark(values.level), ']', ' '}.append(key.value(profile, values).text);
    };
  }
  arrange_columns(table, view.headings);
  return table;
}

void write_comment(Output& output, const TextStyle& style, std::string_view text) {
  style.write(output, Tone::faint, text.empty() ? "#" : fmt::format("# {}", text));
  output.put('\n');
}

void write_event_summary(Output& output, const profile::Event& event, std::string_view suffix, const ReportView& view,
                         const TextStyle& style) {
  write_comment(
      output, style,
      fmt::format("Samples: {} of event '{}'{}", with_separators(event.total.samples), printable(event.name), suffix));
  write_comment(output, style, fmt::format("Event count (approx.): {}{}", event.total.period, amount_text(event)));
  const bool has_pmu_key = std::ranges::count(view.keys, profile::attribute::pmu, &analysis::Key::name) > 0;
  if (event.parts.size() > 1 && !has_pmu_key) {
    write_comment(output, style, "The kinds of core are added up. The sort key pmu separates them.");
  }
  if (const profile::Weight whole = view.whole(event); whole != event.total) {
    write_comment(output, style,
                  fmt::format("Shares are of all {} samples, before filtering.", with_separators(whole.samples)));
  }
}

void write_metric_notes(Output& output, const profile::Profile& profile, const EventRows& rows,
                        const TextStyle& style) {
  write_comment(output, style,
                "Metrics are of each row's own samples: - where those are too few, and ~ where they are few.");
  if (profile.metadata.metric_events_take_turns) {
    write_comment(output, style, "Their events took turns on the counters, so each covers a part of the time.");
  }
  for (const std::string& verdict : rows.verdicts()) {
    style.write(output, Tone::strong, "# " + printable(verdict));
    output.put('\n');
  }
}

void write_table_comments(Output& output, const profile::Profile& profile, const EventRows& rows,
                          const std::optional<RowTreePrinter>& trees, const ReportView& view, const TextStyle& style) {
  const std::vector<EventId>& grouped = rows.grouped_events();
  if (grouped.size() < 2) {
    write_event_summary(output, profile.events[rows.breakdown().options().selection.event], "", view, style);
  }
  for (size_t number = 1; grouped.size() > 1 && number <= grouped.size(); ++number) {
    write_event_summary(output, profile.events[grouped[number - 1]], fmt::format(" (#{})", number), view, style);
  }
  if (trees) write_comment(output, style, trees->legend());
  if (rows.has_metrics()) write_metric_notes(output, profile, rows, style);
  write_comment(output, style, "");
}

/// A hierarchy makes its own rows, so these then serve only the summary.
EventRows rows_for_text(const profile::Profile& profile, EventId id, bool leading, const ReportView& view) {
  if (view.is_hierarchy) return {profile, view, {.selection = {id}}, profile.events[id], false};
  const bool has_stacks = profile.events[id].has_stacks && profile.detail.stacks;
  return {profile,
          view,
          {.selection = {id},
           .keys = view.keys,
           .children = has_stacks && view.children,
           .trees = has_stacks && view.trees.shown},
          profile.events[id],
          leading};
}

void write_event_text(Output& output, const profile::Profile& profile, const EventRows& rows, const ReportView& view,
                      const TextStyle& style) {
  if (view.is_hierarchy) {
    const EventId id = rows.breakdown().options().selection.event;
    if (!view.is_quiet) write_event_summary(output, profile.events[id], "", view, style);
    return write_hierarchy(output, profile, id, view, style);
  }
  const table::Table table = text_table(profile, view, rows, style);
  table::TextTable text(table, {.least_name_width = 8, .separator = view.separator}, style);
  std::optional<RowTreePrinter> trees;
  if (rows.breakdown().options().trees) trees.emplace(output, profile, rows.breakdown(), view, style);

  if (!view.is_quiet) {
    write_table_comments(output, profile, rows, trees, view, style);
    text.write_heading(output);
  }
  for (size_t index = 0; index < table.row_count && output.ok(); ++index) {
    text.write_row(output, index);
    if (trees && rows.rows()[index].total != profile::Weight()) trees->print(rows.rows().subspan(index));
  }
}

/// Wrapped on a terminal, and a comment throughout, so that scripts which skip comments see only rows.
void write_finding(Output& output, const TextStyle& style, const analysis::Finding& finding) {
  std::string_view start = "# ";
  const size_t width = style.width > 4 ? style.width - 4 : SIZE_MAX;
  for (const std::string& line : wrap_words("Warning: " + printable(finding.text), width)) {
    style.write(output, Tone::warning, std::string(std::exchange(start, "#   ")) + line);
    output.put('\n');
  }
}

/// Waits and allocations have tables of their own in place of the summary. `leading` is null without samples.
void write_opening(Output& output, const profile::Profile& profile, const EventRows* leading, const ReportView& view,
                   std::span<const analysis::Finding> findings, const TextStyle& style) {
  const std::optional<WallOverview> waits = WallOverview::of(profile);
  if (waits) write_overview_text(output, waits->sections(), style);
  write_overview_text(output, HeapOverview(profile).sections(), style);
  const std::vector<EventId> events = shown_events(profile);
  const auto has_own_tables = [&](EventId id) { return is_made_of_calls(profile.events[id].kind); };
  if (view.summary && !waits && leading != nullptr && std::ranges::none_of(events, has_own_tables)) {
    write_summary(output, profile, leading->breakdown(), view, findings, style);
  }
}

}  // namespace

void write_report_text(Output& output, const profile::Profile& profile, const ReportView& view,
                       std::span<const analysis::Finding> findings, const TextStyle& style) {
  const std::vector<EventId> events = shown_events(profile);
  if (events.empty() && !view.is_quiet) write_opening(output, profile, nullptr, view, findings, style);
  for (const EventId id : events) {
    const bool is_leading = id == events.front();
    const EventRows rows = rows_for_text(profile, id, is_leading, view);
    if (is_leading && !view.is_quiet) write_opening(output, profile, &rows, view, findings, style);
    if (!is_leading) output.put('\n');
    write_event_text(output, profile, rows, view, style);
    if (view.side_by_side) break;
  }
  if (events.empty()) write_comment(output, style, "No samples.");
  if (!findings.empty()) output.put('\n');
  for (const analysis::Finding& finding : findings) {
    write_finding(output, style, finding);
  }
}

}  // namespace scorch::report
