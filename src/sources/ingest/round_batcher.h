#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "code/process/machine.h"
#include "perf/records/chunk.h"
#include "sources/ingest/tally.h"

namespace scorch::ingest {

/// Lets workers take samples in any order, by holding each chunk back until the machine knows every mapping and name
/// that its samples can need. Only those few records are sorted, never the samples.
///
/// A recorder writes a marker after each pass over its rings, and a record can be older than one from the pass before,
/// but not from the one before that. So once round N is complete, changes up to the latest of round N-1 can be applied
/// in order, and those are all that samples of round N-2 can have seen.
///
/// `read` may run beside the workers, since it leaves the machine alone. The other calls may not.
class RoundBatcher {
 public:
  explicit RoundBatcher(records::ChunkSource& source) : source_(source) {}

  /// Reads about `bytes` further.
  Result<> read(size_t bytes);
  bool at_end() const { return at_end_; }
  size_t held_bytes() const { return held_bytes_; }

  /// Applies the changes that are settled, and returns the chunks that are ready.
  std::vector<records::Chunk> release(process::Machine& machine);
  /// The same for everything read so far, whatever may still come.
  std::vector<records::Chunk> release_all(process::Machine& machine);

  /// Which chunks of the source, counted from 0.
  struct ChunkRange {
    size_t first = 0;
    size_t end = 0;
  };
  /// For a source whose rounds are too long to hold: applies all changes up to its end, and drops the chunks. The
  /// caller reads those again. `read_on` must make one call of `read`, and may do other work beside it.
  Result<ChunkRange> apply_to_end(process::Machine& machine, const std::function<Result<>()>& read_on);

  const Tally& tally() const { return tally_; }

 private:
  struct HeldChunk {
    records::Chunk chunk;
    uint64_t last_round;
    /// Neither this chunk's samples nor later ones are older.
    Timestamp horizon;
  };
  struct Change {
    Timestamp time;
    ByteBuffer record;
  };

  void take_in(records::Chunk chunk);
  void apply_changes(process::Machine& machine, Timestamp latest);
  std::vector<records::Chunk> release_rounds_before(uint64_t round);

  records::ChunkSource& source_;
  std::deque<HeldChunk> held_;
  std::vector<Change> changes_;
  size_t held_bytes_ = 0;
  size_t released_count_ = 0;
  size_t read_count_ = 0;
  uint64_t round_ = 0;
  /// The time of the latest change: so far, through the last complete round, and through the one before that.
  Timestamp latest_ = 0;
  Timestamp latest_of_last_round_ = 0;
  Timestamp settled_ = 0;
  bool at_end_ = false;
  Tally tally_;
};

}  // namespace scorch::ingest
