// Several events in one table: for `report --group`, for metrics, and for the browser and top.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/analysis/breakdown.h"

namespace scorch::analysis {

/// By `EventId`.
using EventWeights = std::vector<Weight>;

/// Names a row by its keys' text, which is the same for every event and in every profile.
std::string row_identity(const profile::Profile& profile, const Keys& keys, const Row& row);

/// What other events have in the rows of one event's breakdown.
class SideBySide {
 public:
  struct Weights {
    EventWeights self;
    /// As `Row::total`.
    EventWeights total;
  };

  /// `events` may include the leading one. The other events' rows that it lacks are left out, unless `with_all_rows`.
  SideBySide(const profile::Profile& profile, const Breakdown& leading, std::span<const EventId> events,
             bool with_all_rows);

  /// Those of the leading event, in its order. After them come the rows that it lacks, which weigh nothing and have no
  /// trees.
  const std::vector<Row>& rows() const { return rows_; }
  /// For each of `rows`.
  const std::vector<Weights>& weights() const { return weights_; }

 private:
  std::vector<Row> rows_;
  std::vector<Weights> weights_;
};

}  // namespace scorch::analysis
