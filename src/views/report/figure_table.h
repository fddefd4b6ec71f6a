#pragma once

#include <memory>
#include <string>

#include "views/report/report.h"
#include "views/table/table.h"

namespace scorch::report {

/// The rows of one derived event, with the figures that its kind of sample has: levels and latency for accesses,
/// mispredictions for branches, and so on.
struct FigureTable {
  EventId event{};
  /// "Data accesses: 5000, by share of their 321382 cycles"
  std::string title;
  /// The report's view, with the keys that this kind of sample has.
  ReportView view;
  std::unique_ptr<analysis::Breakdown> breakdown;
  /// Its rows are the first of `breakdown`.
  table::Table table;
};

/// `profile` has been weighed by latency, and must outlive the result. `periods` has what each entry's period was
/// before that.
FigureTable make_figure_table(const profile::Profile& profile, EventId event, const ReportView& view,
                              std::span<const uint64_t> periods);

}  // namespace scorch::report
