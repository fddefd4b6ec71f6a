// A record's place follows from the size of the one before, so finding records is work for one thread. Scouts share it
// out: each guesses where samples start in a part of the file that lies ahead, and hops over them from there. The
// splitter uses a run only when it arrives at exactly its start, so a wrong guess costs time and changes nothing.
#pragma once

#include <vector>

#include "perf/file/byte_source.h"
#include "perf/file/layout.h"
#include "perf/file/record_check.h"

namespace scorch::perfdata {

/// A chunk ends with the record that reaches the next multiple of this in its source. It is small enough that a batch
/// of records has a few chunks for each of dozens of threads.
inline constexpr uint64_t chunk_size = 64 << 10;

inline uint64_t bytes_to_chunk_border(uint64_t offset) {
  return chunk_size - offset % chunk_size;
}

/// Consecutive samples whose fields prove their sizes.
struct ExactSamples {
  uint32_t count = 0;
  uint32_t bytes = 0;
};

/// Measures the exact samples at the start of `ahead`. The last one starts within its first `reach` bytes.
ExactSamples hop_over_samples(Bytes ahead, size_t reach, const RecordCheck& check);

class SampleScout {
 public:
  /// `check` is up to date, and `part` starts where a record could.
  SampleScout(RecordCheck check, WholeSource source, Section part);

  size_t task_count() const { return runs_.size(); }
  /// Different tasks may run side by side. One that never runs finds nothing.
  void run(size_t task);

  /// The rest is for when the tasks have ended.
  uint64_t end() const { return part_.end(); }
  const RecordCheck& check() const { return check_; }
  /// What `hop_over_samples` gives from `offset` to the chunk's border. Null if that is not known.
  const ExactSamples* samples_at(uint64_t offset) const;

 private:
  /// Each task starts with a search, which may read a whole sample.
  static constexpr uint64_t task_size = 4 * chunk_size;

  struct Run {
    uint64_t offset;
    ExactSamples samples;
  };

  RecordCheck check_;
  WholeSource source_;
  Section part_;
  /// For each task, in ascending order.
  std::vector<std::vector<Run>> runs_;
};

}  // namespace scorch::perfdata
