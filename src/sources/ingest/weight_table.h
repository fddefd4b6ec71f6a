#pragma once

#include <span>
#include <vector>

#include "sources/ingest/counts.h"

namespace scorch::ingest {

/// Adds up weights by stack and context.
class WeightTable {
 public:
  /// Few enough that what is fetched for the first is still in the cache at the last.
  static constexpr size_t batch_size = 64;

  /// The table may be far larger than the cache, and a miss costs more than all else that is done for a sample. Those
  /// of a whole batch overlap. It holds at most `batch_size`.
  void add(std::span<const CountedStack> batch);

  /// In order of first appearance.
  std::vector<CountedStack> take() &&;

 private:
  /// Open addressing, with linear probing.
  struct Slot {
    uint32_t hash = 0;
    /// The position in `items_` plus one; 0 in a free slot.
    uint32_t item = 0;
  };

  void insert(const CountedStack& item, uint32_t hash);
  void grow();
  size_t home_of(uint32_t hash) const { return hash >> shift_; }

  std::vector<CountedStack> items_;
  /// A slot's place comes from the top bits of its hash, so growing reads and writes in sequence.
  unsigned shift_ = 22;
  std::vector<Slot> slots_ = std::vector<Slot>(size_t{1} << (32 - shift_));
};

}  // namespace scorch::ingest
