#include "views/report/figure_report.h"

#include <algorithm>

#include "base/text.h"
#include "model/profile/derived_events.h"
#include "views/report/columns.h"
#include "views/report/row_trees.h"
#include "views/table/csv.h"
#include "views/table/json.h"
#include "views/table/text.h"

namespace scorch::report {
namespace {

constexpr std::string_view shared_lines_name = "shared_lines";

/// With a dozen figures in each row, names that fit a terminal would be too short to read. A pager scrolls sideways.
constexpr table::TextLayout figure_text_layout{
    .widest_padding = 48, .hides_empty_figures = true, .heading_tone = Tone::faint};

void write_figure_table(Output& output, const profile::Profile& profile, const FigureTable& figures,
                        const TextStyle& style) {
  output.print("# {}\n", figures.title);
  std::optional<RowTreePrinter> trees;
  if (figures.view.trees.shown) {
    output.print("# {}\n", trees.emplace(output, profile, *figures.breakdown, figures.view, style).legend());
  }
  table::TextTable text(figures.table, figure_text_layout, style);
  text.write_heading(output);
  for (size_t row = 0; row < figures.table.row_count && output.ok(); ++row) {
    text.write_row(output, row);
    if (trees) trees->print(std::span(figures.breakdown->rows()).subspan(row));
  }
  output.put('\n');
}

void write_shared_lines(Output& output, const SharedLines& lines, const TextStyle& style) {
  constexpr size_t most_rows = 40;
  const table::Table shown{std::min(lines.table.row_count, most_rows), lines.table.columns};
  output.print("# Cache lines that several threads write: {}\n", lines.line_count);
  table::TextTable text(shown, figure_text_layout, style);
  text.write_heading(output);
  for (size_t row = 0; row < shown.row_count; ++row) {
    text.write_row(output, row);
  }
  if (const size_t hidden = lines.table.row_count - shown.row_count; hidden > 0) {
    output.print("# {} more rows: --format csv has them all\n", with_separators(hidden));
  }
  output.put('\n');
}

}  // namespace

FigureReport::FigureReport(profile::Profile& profile, const ReportView& view,
                           std::span<const analysis::Finding> findings)
    : profile_(profile), findings_(findings) {
  std::vector<uint64_t> periods(profile.entries.size());
  std::ranges::transform(profile.entries, periods.begin(),
                         [](const profile::Entry& entry) { return entry.weight.period; });
  profile::weigh_by_latency(profile);

  for (const EventId id : profile.events.ids()) {
    const profile::Event& event = profile.events[id];
    if (!event.derived_from || event.total.samples == 0) continue;
    if (sections_.empty() || sections_.back().recorded != event.derived_from)
      sections_.push_back({*event.derived_from});
    sections_.back().tables.push_back(make_figure_table(profile, id, view, periods));
  }
  if (profile.detail.subject == profile::Subject::memory) shared_lines_ = find_shared_lines(profile);
}

void FigureReport::write_text(Output& output, const TextStyle& style) const {
  for (const Section& section : sections_) {
    const profile::Event& event = profile_.events[section.recorded];
    style.write(output, Tone::strong,
                fmt::format("# {} samples of {}", with_separators(event.total.samples), printable(event.name)));
    output.put('\n');
    for (const FigureTable& figures : section.tables) {
      write_figure_table(output, profile_, figures, style);
    }
  }
  if (shared_lines_ && shared_lines_->line_count > 0) write_shared_lines(output, *shared_lines_, style);
  for (const analysis::Finding& finding : findings_) {
    style.write(output, Tone::warning, "# warning: " + printable(finding.text));
    output.put('\n');
  }
}

void FigureReport::write_json(Output& output) const {
  JsonWriter json(output);
  json.begin_object().key("events").begin_array();
  for (const Section& section : sections_) {
    begin_json_event(json, profile_.events[section.recorded]);
    for (const FigureTable& figures : section.tables) {
      table::write_json(json.key(profile::derived_name(profile_.events[figures.event].kind)), figures.table);
    }
    json.end_object();
  }
  json.end_array();
  if (shared_lines_) table::write_json(json.key(shared_lines_name), shared_lines_->table);
  end_json_report(json, profile_, findings_);
}

void FigureReport::write_csv(Output& output) const {
  std::vector<table::Table> tables;
  const auto add = [&](const std::string& event, std::string_view name, table::Table table) {
    table.columns.insert(table.columns.begin(),
                         {table::constant_column("event", event), table::constant_column("table", std::string(name))});
    tables.push_back(std::move(table));
  };
  for (const Section& section : sections_) {
    for (const FigureTable& figures : section.tables) {
      add(profile_.events[section.recorded].name, profile::derived_name(profile_.events[figures.event].kind),
          figures.table);
    }
  }
  if (shared_lines_ && shared_lines_->line_count > 0) add("", shared_lines_name, shared_lines_->table);
  // A report without samples still has its header.
  if (tables.empty()) add("", "", {});
  table::write_csv(output, tables);
}

}  // namespace scorch::report
