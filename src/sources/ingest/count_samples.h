#pragma once

#include <vector>

#include "sources/ingest/counts.h"
#include "sources/ingest/sample_counter.h"

namespace scorch::ingest {

struct CountedRecording {
  /// One per worker.
  std::vector<Counts> counts;
  Tally tally;
};

/// Reads the whole recording. All threads count, unless the samples can only be understood one after the other.
Result<CountedRecording> count_samples(Recording& recording, const CountingPlan& plan);

}  // namespace scorch::ingest
