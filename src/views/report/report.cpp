#include "views/report/report.h"

#include <algorithm>

namespace scorch::report {

profile::Weight ReportView::whole(const profile::Event& event) const {
  profile::Weight weight = event.total;
  if (!relative) weight += event.filtered_out;
  return weight;
}

std::span<const analysis::Row> ReportView::shown_rows(const analysis::Table& table, const profile::Event& event) const {
  const auto end = std::ranges::partition_point(table.rows(), [&](const analysis::Row& row) {
    return analysis::share(row.total, whole(event)) >= least_percent / 100;
  });
  return {table.rows().begin(), end};
}

}  // namespace scorch::report
