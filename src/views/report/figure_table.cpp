#include "views/report/figure_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "model/analysis/figures.h"
#include "views/report/columns.h"

namespace scorch::report {
namespace {

namespace attribute = profile::attribute;
using profile::EventKind;
using table::Cell;

/// Appends columns to a table. Each column shares the sums that it reads.
class FigureColumns {
 public:
  FigureColumns(const profile::Profile& profile, FigureTable& figures, std::span<const analysis::Row> rows)
      : profile_(profile), breakdown_(*figures.breakdown), columns_(figures.table.columns), rows_(rows) {}

  void add_share(const std::string& name, const std::string& heading, profile::Weight analysis::Row::*weight) {
    const profile::Weight whole = breakdown_.total();
    const auto cost = whole.period > 0 ? &profile::Weight::period : &profile::Weight::samples;
    add(name, heading, [=](const analysis::Row& row) {
      return 100 * static_cast<double>(row.*weight.*cost) / static_cast<double>(whole.*cost);
    });
    columns_.back().role = table::Role::share;
  }

  void add_samples() {
    add("samples", "Samples", [](const analysis::Row& row) { return row.self.samples; });
  }

  /// What a row shows if none of its samples has the attribute at all.
  enum class IfUnknown : uint8_t { zero, absent };

  /// The samples in which an attribute has `value`; with an empty one, any value.
  void add_count(const std::string& name, const std::string& heading, std::string_view attribute,
                 std::string_view value, IfUnknown if_unknown = IfUnknown::zero) {
    std::shared_ptr<const analysis::AttributeCounts>& counts = counts_[attribute];
    if (!counts) counts = std::make_shared<analysis::AttributeCounts>(profile_, breakdown_, attribute);
    add(name, heading, [counts, value, if_unknown](const analysis::Row& row) -> Cell {
      const uint64_t told = counts->with_any_value(row);
      if (told == 0 && if_unknown == IfUnknown::absent) return {};
      return value.empty() ? told : counts->with_value(row, value);
    });
  }

  void add_distribution(const std::string& name, profile::Measure measure) {
    using analysis::Distribution;
    const auto all = std::make_shared<std::vector<Distribution>>(distributions_of(profile_, breakdown_, measure));
    const auto add_part = [&](const std::string& prefix, const std::string& heading,
                              Cell (*part)(const Distribution&)) {
      add(prefix + name, heading,
          [all, part](const analysis::Row& row) { return (*all)[row.id].samples > 0 ? part((*all)[row.id]) : Cell(); });
    };
    add_part("total_", "", [](const Distribution& of) { return Cell(of.sum); });
    add_part("mean_", "Mean", [](const Distribution& of) {
      return Cell(static_cast<double>(of.sum) / static_cast<double>(of.samples));
    });
    add_part("p99_", "P99", [](const Distribution& of) { return Cell(of.p99); });
    add_part("max_", "", [](const Distribution& of) { return Cell(of.max); });
  }

  void add_period(std::span<const uint64_t> of_entries) {
    std::vector<uint64_t> sums(breakdown_.id_count());
    breakdown_.for_each_entry([&](size_t index, uint32_t row) { sums[row] += of_entries[index]; });
    add("period", "", [sums = std::move(sums)](const analysis::Row& row) { return sums[row.id]; });
  }

 private:
  template <class Value>
  void add(const std::string& name, const std::string& heading, Value value) {
    columns_.push_back({.name = name, .heading = heading, .cell = [rows = rows_, value = std::move(value)](size_t row) {
                          return value(rows[row]);
                        }});
  }

  const profile::Profile& profile_;
  const analysis::Breakdown& breakdown_;
  std::vector<table::Column>& columns_;
  std::span<const analysis::Row> rows_;
  std::map<std::string_view, std::shared_ptr<const analysis::AttributeCounts>> counts_;
};

void add_access_figures(FigureColumns& columns) {
  constexpr std::array<std::pair<const char*, const char*>, 9> levels_and_headings = {{{"l1", "L1"},
                                                                                       {"fill_buffer", "LFB"},
                                                                                       {"l2", "L2"},
                                                                                       {"l3", "L3"},
                                                                                       {"other_cache", "Peer"},
                                                                                       {"dram", "DRAM"},
                                                                                       {"remote", "Remote"},
                                                                                       {"other", "Other"},
                                                                                       {"unknown", ""}}};
  columns.add_count("loads", "Loads", attribute::operation, "load");
  columns.add_count("stores", "Stores", attribute::operation, "store");
  columns.add_count("misses", "Misses", attribute::l1_cache, "miss", FigureColumns::IfUnknown::absent);
  for (const auto& [level, heading] : levels_and_headings) {
    columns.add_count(level, heading, attribute::memory_level, level);
  }
  columns.add_count("hitm", "HITM", attribute::snoop, "hitm");
  columns.add_count("tlb_misses", "TLB miss", attribute::tlb, "miss");
  columns.add_distribution("latency", profile::Measure::latency);
}

void add_fetch_figures(FigureColumns& columns) {
  columns.add_count("misses", "Icache miss", attribute::l1_cache, "miss", FigureColumns::IfUnknown::absent);
  columns.add_count("l1_tlb_misses", "L1 ITLB miss", attribute::l1_tlb, "miss");
  columns.add_count("tlb_misses", "L2 ITLB miss", attribute::tlb, "miss");
  columns.add_distribution("latency", profile::Measure::latency);
}

void add_mispredictions(FigureColumns& columns) {
  columns.add_count("mispredicted", "Mispredicted", attribute::prediction, "mispredicted",
                    FigureColumns::IfUnknown::absent);
}

void add_op_figures(FigureColumns& columns) {
  columns.add_count("branches", "Branches", attribute::prediction, "");
  add_mispredictions(columns);
  columns.add_distribution("tag_to_retire", profile::Measure::latency);
}

void add_branch_figures(FigureColumns& columns) {
  add_mispredictions(columns);
  columns.add_distribution("cycles", profile::Measure::branch_cycles);
}

struct FigureLayout {
  EventKind kind;
  std::string_view title;
  void (*add_figures)(FigureColumns&);
};

constexpr std::array<FigureLayout, 4> figure_layouts = {{
    {EventKind::accesses, "Data accesses", add_access_figures},
    {EventKind::fetches, "Instruction fetches", add_fetch_figures},
    {EventKind::ops, "Ops, from tag to retire", add_op_figures},
    {EventKind::branches, "Branches", add_branch_figures},
}};

/// Only accesses have data. Fetches and ops go by the other keys, or by function if no other describes code.
analysis::Keys keys_for(EventKind kind, analysis::Keys keys) {
  if (kind == EventKind::accesses) return keys;
  const size_t dropped = std::erase_if(
      keys, [](const analysis::Key& key) { return key.definition().scope == analysis::KeyScope::memory_accesses; });
  if (dropped > 0 && std::ranges::none_of(keys, &analysis::Key::describes_code)) {
    keys.push_back(analysis::Key::named("symbol"));
  }
  return keys;
}

}  // namespace

FigureTable make_figure_table(const profile::Profile& profile, EventId event, const ReportView& view,
                              std::span<const uint64_t> periods) {
  const profile::Event& counted = profile.events[event];
  const FigureLayout& layout = *std::ranges::find(figure_layouts, counted.kind, &FigureLayout::kind);
  FigureTable figures{
      .event = event, .title = fmt::format("{}: {}", layout.title, counted.total.samples), .view = view};
  if (counted.unit == profile::Unit::cycles) {
    figures.title += fmt::format(", by share of their {} cycles", counted.total.period);
  }

  const bool has_stacks = counted.has_stacks && profile.detail.stacks;
  figures.view.keys = keys_for(counted.kind, view.keys);
  figures.view.children = view.children && has_stacks;
  figures.view.trees.shown = view.trees.shown && has_stacks;
  figures.breakdown = std::make_unique<analysis::Breakdown>(profile, analysis::BreakdownOptions{
                                                                         .selection = {event},
                                                                         .keys = figures.view.keys,
                                                                         .children = figures.view.children,
                                                                         .trees = figures.view.trees.shown,
                                                                         .merge_names = true,
                                                                         .entry_rows = true,
                                                                     });
  const std::span<const analysis::Row> rows = view.shown_rows(*figures.breakdown, counted);
  figures.table.row_count = rows.size();

  FigureColumns columns(profile, figures, rows);
  if (figures.view.children) columns.add_share("total_percent", "Children", &analysis::Row::total);
  columns.add_share("percent", "Share", &analysis::Row::self);
  columns.add_samples();
  layout.add_figures(columns);
  if (counted.kind != EventKind::branches) columns.add_period(periods);
  add_key_columns(figures.table, profile, figures.view.keys, rows);
  return figures;
}

}  // namespace scorch::report
