#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/module.h"

namespace scorch::ingest {

/// Which samples count. An empty list lets all through; binaries and symbols are those of the sampled instruction.
struct SampleFilter {
  /// Events stay in the profile's list, but only these get samples. "cycles" also picks "cycles:u".
  std::vector<std::string> events;
  std::vector<std::string> comms;
  std::vector<Pid> pids;
  std::vector<Pid> tids;
  std::vector<int> cpus;
  std::vector<CpuLevel> levels;
  std::vector<std::string> dsos;
  std::vector<std::string> symbols;

  struct TimeRange {
    Timestamp first = 0;
    Timestamp last = UINT64_MAX;
  };
  std::vector<TimeRange> times;
  /// Parts of the time between the first and the last sample, from 0 to 1.
  struct TimeShare {
    double first = 0;
    double last = 1;
  };
  std::vector<TimeShare> time_shares;
};

}  // namespace scorch::ingest
