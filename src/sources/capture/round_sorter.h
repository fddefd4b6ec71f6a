#pragma once

#include <vector>

#include "perf/records/record.h"

namespace scorch::capture {

/// Puts the records of several rings in time order. Used by one thread.
///
/// A round is one pass over all rings. A record is safe to release once every ring has been read again after it was
/// seen, so each round releases all up to the latest time of the rounds before it. Equal times keep their order.
class RoundSorter {
 public:
  /// `records` are in the ring layout. Returns a buffer that is no longer needed, for use again.
  ByteBuffer add_round(ByteBuffer records, records::RecordSink& sink);
  /// Releases the rest.
  void flush(records::RecordSink& sink) { add_round({}, sink); }

 private:
  struct Entry {
    Timestamp time;
    uint64_t sequence;
    const uint8_t* record;
    auto operator<=>(const Entry&) const = default;
  };

  std::vector<Entry> held_;
  /// The memory of every record in `held_`, since all of those came with the latest round.
  ByteBuffer last_round_;
  Timestamp latest_ = 0;
  uint64_t sequence_ = 0;
};

}  // namespace scorch::capture
