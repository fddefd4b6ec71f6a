// The rows of one event's table, with what other events have in them: metrics, and with --group their own shares.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/analysis/metric_columns.h"
#include "model/analysis/side_by_side.h"
#include "views/report/report.h"
#include "views/table/table.h"

namespace scorch::report {

/// The events that get a table in text and CSV. With --group, those of the metrics get a column too.
std::vector<EventId> shown_events(const profile::Profile& profile, bool with_those_of_metrics = false);

/// It must stay where it is while a table has its columns.
class EventRows {
 public:
  /// Only the `leading` table of a report shows other events. The profile and the view must outlive it.
  EventRows(const profile::Profile& profile, const ReportView& view, analysis::BreakdownOptions options,
            const profile::Event& event, bool leading);

  const analysis::Breakdown& breakdown() const { return breakdown_; }
  /// Those that reach the view's least percentage.
  std::span<const analysis::Row> rows() const { return shown_; }
  /// Empty without --group.
  const std::vector<EventId>& grouped_events() const { return grouped_; }
  const analysis::SideBySide::Weights& weights(size_t row) const { return *weights_[row]; }

  /// For JSON and CSV: the estimates of the heap, the weights of the grouped events, the metrics and the verdict.
  void add_data_columns(table::Table& table) const;
  /// For text.
  void add_metric_columns(table::Table& table, bool with_details) const;
  /// For the rows that are heaviest by their own samples.
  std::vector<std::string> verdicts() const;
  bool is_of_heap() const { return breakdown_.options().entry_rows; }
  bool has_metrics() const { return !metrics_.empty(); }

 private:
  bool is_shown(const analysis::SideBySide::Weights& weights) const;

  const profile::Profile& profile_;
  const ReportView& view_;
  analysis::Breakdown breakdown_;
  analysis::MetricColumns metrics_;
  std::vector<EventId> grouped_;
  std::optional<analysis::SideBySide> sides_;
  /// With `sides_`, these two have an item for each shown row.
  std::vector<analysis::Row> rows_;
  std::vector<const analysis::SideBySide::Weights*> weights_;
  std::span<const analysis::Row> shown_;
};

}  // namespace scorch::report
