// What a report of a recording with allocations leads with: who leaks, who holds the peak, and who allocates.
#pragma once

#include <deque>

#include "model/analysis/breakdown.h"
#include "views/report/overview.h"

namespace scorch::report {

/// What it needs of a profile.
constexpr profile::Detail heap_overview_detail = {.stacks = true, .inlines = true};

class HeapOverview {
 public:
  /// Empty unless the profile was loaded for it, and has allocations. It must outlive this.
  explicit HeapOverview(const profile::Profile& profile);

  std::span<const OverviewSection> sections() const { return sections_; }

 private:
  /// The tables read these.
  std::deque<analysis::Breakdown> breakdowns_;
  std::vector<OverviewSection> sections_;
};

/// For one of the heap's events: the error of each row's own bytes, and its blocks. `rows` are among those of the
/// breakdown, which needs `entry_rows`.
void add_estimate_columns(table::Table& table, const profile::Profile& profile, const analysis::Breakdown& breakdown,
                          std::span<const analysis::Row> rows);

}  // namespace scorch::report
