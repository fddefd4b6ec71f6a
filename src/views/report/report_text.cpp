#include <algorithm>
#include <utility>

#include "base/text.h"
#include "views/report/columns.h"
#include "views/report/event_rows.h"
#include "views/report/heap_overview.h"
#include "views/report/report.h"
#include "views/report/row_trees.h"
#include "views/report/wall_overview.h"
#include "views/table/text.h"

namespace scorch::report {
namespace {

std::string duration_text(Nanoseconds time) {
  const auto value = static_cast<double>(time);
  return time >= 1'000'000'000 ? fmt::format("{:.2f} s", value / 1e9) : fmt::format("{:.2f} ms", value / 1e6);
}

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

void write_event_text(Output& output, const profile::Profile& profile, EventId id, bool leading, const ReportView& view,
                      const TextStyle& style) {
  const bool has_stacks = profile.events[id].has_stacks && profile.detail.stacks;
  const bool with_trees = has_stacks && view.trees.shown;
  const EventRows rows(
      profile, view,
      {.selection = {id}, .keys = view.keys, .children = has_stacks && view.children, .trees = with_trees},
      profile.events[id], leading);
  const table::Table table = text_table(profile, view, rows, style);
  table::TextTable text(table, {.least_name_width = 8}, style);
  std::optional<RowTreePrinter> trees;

  if (rows.grouped_events().size() < 2) write_event_summary(output, profile.events[id], "", view, style);
  for (size_t number = 1; rows.grouped_events().size() > 1 && number <= rows.grouped_events().size(); ++number) {
    write_event_summary(output, profile.events[rows.grouped_events()[number - 1]], fmt::format(" (#{})", number), view,
                        style);
  }
  if (with_trees) write_comment(output, style, trees.emplace(output, profile, rows.breakdown(), view, style).legend());
  if (rows.has_metrics()) write_metric_notes(output, profile, rows, style);
  write_comment(output, style, "");
  text.write_heading(output);
  for (size_t index = 0; index < table.row_count && output.ok(); ++index) {
    text.write_row(output, index);
    if (trees && rows.rows()[index].total != profile::Weight()) trees->print(rows.rows()[index]);
  }
}

/// Wrapped on a terminal, and a comment throughout, so that scripts which skip comments see only rows.
void write_finding(Output& output, const TextStyle& style, const analysis::Finding& finding) {
  const std::string text = printable(finding.text);
  std::string line = "# Warning:";
  for (const std::string_view word : split(text, ' ')) {
    if (style.width > 0 && display_width(line) + 1 + display_width(word) > style.width) {
      style.write(output, Tone::warning, line);
      output.put('\n');
      line = "#  ";
    }
    line += ' ';
    line += word;
  }
  style.write(output, Tone::warning, line);
  output.put('\n');
}

}  // namespace

void write_report_text(Output& output, const profile::Profile& profile, const ReportView& view,
                       std::span<const analysis::Finding> findings, const TextStyle& style) {
  if (const std::optional<WallOverview> overview = WallOverview::of(profile))
    write_overview_text(output, overview->sections(), style);
  write_overview_text(output, HeapOverview(profile).sections(), style);
  const std::vector<EventId> events = shown_events(profile);
  for (const EventId id : events) {
    if (id != events.front()) output.put('\n');
    write_event_text(output, profile, id, id == events.front(), view, style);
    if (view.side_by_side) break;
  }
  if (events.empty()) write_comment(output, style, "No samples.");
  if (!findings.empty()) output.put('\n');
  for (const analysis::Finding& finding : findings) {
    write_finding(output, style, finding);
  }
}

}  // namespace scorch::report
