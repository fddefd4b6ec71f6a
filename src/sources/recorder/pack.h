#pragma once

#include <string>
#include <vector>

#include "sources/recorder/recording_file.h"

namespace scorch::recorder {

struct PackOutcome {
  uint64_t samples = 0;
  uint64_t unwound = 0;
  uint64_t bytes = 0;
  std::vector<std::string> warnings;
};

/// Copies a recording into the form that `record` writes: in time order, stacks unwound, compressed, names included.
/// Nothing is replaced unless all of it succeeds.
Result<PackOutcome> pack(ingest::Recording& recording, const Destination& destination);

}  // namespace scorch::recorder
