#include <algorithm>
#include <utility>

#include "base/text.h"
#include "views/report/columns.h"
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

/// The profile and the rows must outlive it.
table::Table text_table(const profile::Profile& profile, const ReportView& view, const analysis::Breakdown& breakdown) {
  using analysis::Row;
  const profile::Event& event = profile.events[breakdown.options().selection.event];
  const profile::Weight whole = view.whole(event);
  const std::span<const Row> rows = view.shown_rows(breakdown, event);
  table::Table table{.row_count = rows.size()};

  const auto add_share = [&](const char* heading, profile::Weight Row::*weight) {
    table.columns.push_back({.heading = heading,
                             .role = table::Role::share,
                             .cell = [=](size_t row) { return 100 * analysis::share(rows[row].*weight, whole); },
                             .least_width = std::string_view("Overhead").size()});
  };
  const auto add_count = [&](const char* heading, uint64_t profile::Weight::*count) {
    table.columns.push_back({.heading = heading,
                             .cell = [=](size_t row) { return rows[row].self.*count; },
                             .least_width = std::to_string(whole.*count).size()});
  };
  if (breakdown.options().children) add_share("Children", &Row::total);
  add_share(breakdown.options().children ? "Self" : "Overhead", &Row::self);
  if (view.show_samples) add_count("Samples", &profile::Weight::samples);
  if (view.show_period) add_count("Period", &profile::Weight::period);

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

void write_event_summary(Output& output, const profile::Event& event, const ReportView& view, const TextStyle& style) {
  write_comment(output, style,
                fmt::format("Samples: {} of event '{}'", with_separators(event.total.samples), printable(event.name)));
  write_comment(
      output, style,
      fmt::format("Event count (approx.): {}{}", event.total.period,
                  event.unit == profile::Unit::nanoseconds ? " (" + duration_text(event.total.period) + ")" : ""));
  const bool has_pmu_key = std::ranges::count(view.keys, profile::attribute::pmu, &analysis::Key::name) > 0;
  if (event.parts.size() > 1 && !has_pmu_key) {
    write_comment(output, style, "The kinds of core are added up. The sort key pmu separates them.");
  }
  if (const profile::Weight whole = view.whole(event); whole != event.total) {
    write_comment(output, style,
                  fmt::format("Shares are of all {} samples, before filtering.", with_separators(whole.samples)));
  }
}

void write_event_text(Output& output, const profile::Profile& profile, EventId id, const ReportView& view,
                      const TextStyle& style) {
  const bool has_stacks = profile.events[id].has_stacks && profile.detail.stacks;
  const bool with_trees = has_stacks && view.trees.shown;
  const analysis::Breakdown breakdown(
      profile, {.selection = {id}, .keys = view.keys, .children = has_stacks && view.children, .trees = with_trees});
  const table::Table table = text_table(profile, view, breakdown);
  table::TextTable text(table, {.least_name_width = 8}, style);
  std::optional<RowTreePrinter> trees;

  write_event_summary(output, profile.events[id], view, style);
  if (with_trees) write_comment(output, style, trees.emplace(output, profile, breakdown, view, style).legend());
  write_comment(output, style, "");
  text.write_heading(output);
  for (size_t index = 0; index < table.row_count && output.ok(); ++index) {
    text.write_row(output, index);
    if (trees) trees->print(breakdown.rows()[index]);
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
  if (const std::optional<WallOverview> overview = WallOverview::of(profile)) overview->write_text(output, style);
  bool is_empty = true;
  for (const EventId id : profile.events.ids()) {
    if (profile.events[id].total.samples == 0 || !profile.events[id].is_listed) continue;
    if (!std::exchange(is_empty, false)) output.put('\n');
    write_event_text(output, profile, id, view, style);
  }
  if (is_empty) write_comment(output, style, "No samples.");
  if (!findings.empty()) output.put('\n');
  for (const analysis::Finding& finding : findings) {
    write_finding(output, style, finding);
  }
}

}  // namespace scorch::report
