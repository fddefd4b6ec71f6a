#include "views/report/heap_overview.h"

#include <algorithm>
#include <array>
#include <memory>

#include "base/text.h"
#include "model/analysis/heap_estimates.h"
#include "views/report/columns.h"

namespace scorch::report {
namespace {

struct HeapSection {
  profile::EventKind kind;
  std::string_view name;
  std::string_view title;
};

constexpr std::array<HeapSection, 3> heap_sections{{
    {profile::EventKind::live_bytes, "live", "Not freed by the end"},
    {profile::EventKind::bytes_at_peak, "peak", "In use at the peak"},
    {profile::EventKind::allocated_bytes, "allocated", "Allocated"},
}};

}  // namespace

void add_estimate_columns(table::Table& table, const profile::Profile& profile, const analysis::Breakdown& breakdown,
                          std::span<const analysis::Row> rows) {
  const auto estimates =
      std::make_shared<const std::vector<analysis::HeapEstimate>>(analysis::estimate_rows(profile, breakdown));
  // With --group, a row may be another event's.
  const auto of = [estimates, rows](size_t row) {
    return rows[row].self.samples == 0 ? analysis::HeapEstimate() : (*estimates)[rows[row].id];
  };
  table.columns.push_back({.heading = "+-", .cell = [=](size_t row) { return human_size(of(row).error()); }});
  table.columns.push_back({.name = "error", .cell = [=](size_t row) { return of(row).error(); }});
  table.columns.push_back(
      {.heading = "Blocks", .cell = [=](size_t row) { return with_separators(of(row).whole_blocks()); }});
  table.columns.push_back({.name = "blocks", .cell = [=](size_t row) { return of(row).whole_blocks(); }});
}

HeapOverview::HeapOverview(const profile::Profile& profile) {
  if (!profile.detail.stacks) return;
  analysis::Keys keys;
  for (const std::string_view name :
       {profile::attribute::caller, profile::attribute::call_site, profile::attribute::called_from}) {
    keys.push_back(analysis::Key::named(name));
  }
  for (const HeapSection& section : heap_sections) {
    const auto event = std::ranges::find(profile.events, section.kind, &profile::Event::kind);
    if (event == profile.events.end()) continue;
    const auto id = static_cast<EventId>(event - profile.events.begin());
    const analysis::Breakdown& breakdown = breakdowns_.emplace_back(
        profile, analysis::BreakdownOptions{.selection = {id}, .keys = keys, .entry_rows = true});
    const std::span<const analysis::Row> rows = breakdown.rows();
    table::Table table{.row_count = rows.size()};
    table.columns.push_back(
        {.heading = "Bytes", .cell = [rows](size_t row) { return human_size(rows[row].self.period); }});
    table.columns.push_back({.name = "bytes", .cell = [rows](size_t row) { return rows[row].self.period; }});
    add_estimate_columns(table, profile, breakdown, rows);
    add_key_columns(table, profile, keys, rows);
    constexpr size_t most_text_rows = 6;
    const std::string title =
        fmt::format("{}: {} (--event {})", section.title, human_size(event->total.period), event->name);
    // With --event, the others are empty because they were not read.
    const bool was_read = std::ranges::any_of(profile.events, [](const profile::Event& other) {
      return other.kind == profile::EventKind::allocated_bytes && other.total.samples > 0;
    });
    sections_.push_back({std::string(section.name), title, std::move(table), most_text_rows, was_read});
    sections_.back().hide_empty_keys();
  }
}

}  // namespace scorch::report
