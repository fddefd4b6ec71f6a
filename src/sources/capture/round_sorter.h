#pragma once

#include <span>
#include <utility>
#include <vector>

#include "perf/records/record.h"

namespace scorch::capture {

/// Puts the records of several rings in time order. Used by one thread.
///
/// A round is one pass over all rings. A record is safe to release once every ring has been read again after it was
/// seen, so each round releases all up to the latest time of the rounds before it. Equal times keep their order.
class RoundSorter {
 public:
  /// Takes records in the ring layout, and returns those that are safe. They are valid until `take_spent_buffers` or
  /// the next round. A round without records releases the rest.
  std::span<const records::RecordView> add_round(std::vector<ByteBuffer> buffers);
  /// Those of the round before the latest, for use again.
  std::vector<ByteBuffer> take_spent_buffers() { return std::exchange(spent_, {}); }

 private:
  struct Entry {
    Timestamp time;
    uint64_t sequence;
    const uint8_t* record;
    auto operator<=>(const Entry&) const = default;
  };

  std::vector<Entry> held_;
  /// The memory of every record in `held_`, since all of those came with the latest round.
  std::vector<ByteBuffer> last_round_;
  std::vector<ByteBuffer> spent_;
  std::vector<records::RecordView> released_;
  Timestamp latest_ = 0;
  uint64_t sequence_ = 0;
};

}  // namespace scorch::capture
