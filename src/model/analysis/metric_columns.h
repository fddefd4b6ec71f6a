// A profile's metrics, for any part of it that has a weight in each event: a row, a line or an instruction.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/analysis/selection.h"
#include "perf/metrics/formula.h"

namespace scorch::analysis {

class MetricColumn {
 public:
  /// Nothing if the formula is malformed or does not match its events, as in a damaged file.
  static std::optional<MetricColumn> of(records::Metric metric, size_t event_count);
  /// kerneltop's weight: the samples of all these events but the last, multiplied, over those of the last plus one.
  static MetricColumn weight_of(std::span<const EventId> events);

  const records::Metric& metric() const { return metric_; }
  const metrics::Formula& formula() const { return formula_; }
  double least_samples() const { return least_samples_; }
  /// Not yet printable.
  std::string heading() const;
  /// On a screen: room for the heading and for any value.
  size_t width() const;
  /// Whether it is of the top-down method's second level, which a narrow view leaves to the verdict.
  bool is_detail() const;

  /// `weights` is by `EventId`. Nothing where there are too few samples to tell.
  std::optional<double> value(std::span<const Weight> weights) const;
  /// Whether it has a value whose standard error is above a quarter of it, or for a share above 10 points.
  bool is_rough(std::span<const Weight> weights) const;
  /// "12.3%", "~12.3%" if it is rough, or "-".
  std::string text(std::span<const Weight> weights) const;

 private:
  friend class MetricColumns;
  std::vector<metrics::Amount> amounts_in(std::span<const Weight> weights) const;
  std::optional<double> value(std::span<const Weight> weights, double least_samples) const;

  records::Metric metric_;
  metrics::Formula formula_;
  /// With fewer in a divisor, there is no value.
  double least_samples_ = 20;
};

/// A plain value, which points into no profile.
class MetricColumns {
 public:
  MetricColumns() = default;
  explicit MetricColumns(const profile::Profile& profile);

  bool empty() const { return columns_.empty(); }
  const std::vector<MetricColumn>& all() const { return columns_; }
  /// Without the details whose wholes are there.
  std::vector<const MetricColumn*> overview() const;
  /// Those that the formulas use.
  const std::vector<EventId>& events() const { return events_; }

  /// "61% of its slots wait for memory; next: scorch record --mem". Empty without top-down shares, with too few
  /// samples, or if no share stands out.
  std::string verdict(std::span<const Weight> weights) const;

 private:
  std::vector<MetricColumn> columns_;
  std::vector<EventId> events_;
};

/// Adds formulas over the events that the profile has, which they name as --event would.
Result<> add_own_metrics(std::span<const metrics::OwnMetric> own, profile::Profile& profile);

}  // namespace scorch::analysis
