// What follows from the sizes of the sampled blocks, beside the bytes that they stand for.
#pragma once

#include <vector>

#include "model/analysis/breakdown.h"

namespace scorch::analysis {

struct HeapEstimate {
  /// How many blocks the samples stand for.
  double blocks = 0;
  /// Of the estimate of their bytes. A block that is so large that it is always sampled adds none.
  double variance = 0;

  /// For an entry of one of the heap's events.
  static HeapEstimate of(const profile::Profile& profile, const profile::Entry& entry);

  /// The true bytes are within this of the estimate, 19 times in 20.
  uint64_t error() const;
  uint64_t whole_blocks() const;
};

/// Of each row's own samples, by `Row::id`. The breakdown needs `entry_rows`.
std::vector<HeapEstimate> estimate_rows(const profile::Profile& profile, const Breakdown& breakdown);

}  // namespace scorch::analysis
