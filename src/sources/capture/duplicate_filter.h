#pragma once

#include <vector>

#include "base/hash_map.h"
#include "perf/records/sample.h"

namespace scorch::capture {

/// Finds the samples of a thread that is sampled twice: through a descriptor of its own, and through one that it
/// inherited. Each descriptor gives a whole stream of samples for a thread on a CPU, so the first one heard from is
/// kept.
class DuplicateFilter {
 public:
  bool is_duplicate(EventId event, const records::Sample& sample) {
    std::vector<Stream>& streams = kept_[sample.tid];
    for (const Stream& stream : streams) {
      if (stream.event == event && stream.cpu == sample.cpu) return stream.id != sample.id;
    }
    streams.push_back({event, sample.cpu, sample.id});
    return false;
  }

  void forget(Pid tid) { kept_.erase(tid); }

 private:
  struct Stream {
    EventId event;
    int32_t cpu;
    uint64_t id;
  };

  HashMap<Pid, std::vector<Stream>> kept_;
};

}  // namespace scorch::capture
