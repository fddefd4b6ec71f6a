#pragma once

#include <array>
#include <vector>

#include "ingest/counts.h"

namespace scorch::ingest {

/// Adds up weights by stack and context. It is far larger than the cache, and a miss costs more than all else that is
/// done for a sample. So additions wait in a short queue, and the misses of a whole queue overlap.
class WeightTable {
 public:
  void add(const CountedStack& item) {
    queue_[queued_++] = item;
    if (queued_ == queue_.size()) flush();
  }

  /// In order of first appearance.
  std::vector<CountedStack> take() &&;

 private:
  /// Open addressing, with linear probing.
  struct Slot {
    uint32_t hash = 0;
    /// The position in `items_` plus one; 0 in a free slot.
    uint32_t item = 0;
  };

  void flush();
  void insert(const CountedStack& item, uint32_t hash);
  void grow();
  size_t home_of(uint32_t hash) const { return hash >> shift_; }

  std::array<CountedStack, 64> queue_;
  size_t queued_ = 0;
  std::vector<CountedStack> items_;
  /// A slot's place comes from the top bits of its hash, so growing reads and writes in sequence.
  unsigned shift_ = 22;
  std::vector<Slot> slots_ = std::vector<Slot>(size_t{1} << (32 - shift_));
};

}  // namespace scorch::ingest
