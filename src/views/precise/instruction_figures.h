// What sampled loads, stores and fetches say about single instructions.
#pragma once

#include <map>
#include <string>
#include <tuple>

#include "base/module.h"
#include "base/result.h"
#include "sources/ingest/recording.h"
#include "sources/ingest/sample_filter.h"

namespace scorch::precise {

/// Whether any event's samples tell where data came from, or what it cost.
bool tells_of_memory(const perfdata::Header& header);

struct AccessSums {
  uint64_t accesses = 0;
  /// Those that the first-level cache did not serve.
  uint64_t misses = 0;
  /// The sum over the `timed_accesses` that came with a latency.
  uint64_t latency_cycles = 0;
  uint64_t timed_accesses = 0;
};

class InstructionFigures {
 public:
  /// Of loads and stores, or of fetches if there are none. Reads the records, so a profile of the same file needs a
  /// Recording of its own.
  static Result<InstructionFigures> load(ingest::Recording& recording, const ingest::SampleFilter& filter);

  /// `module` is that of `address`, in any profile of the same file.
  AccessSums at(const Module& module, const CodeAddress& address) const;

 private:
  using Key = std::tuple<uint64_t, uint32_t, std::string, BuildId>;
  std::map<Key, AccessSums> sums_;
};

}  // namespace scorch::precise
