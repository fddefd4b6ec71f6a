#pragma once

#include <span>
#include <vector>

#include "base/hash_index.h"
#include "sources/ingest/counts.h"

namespace scorch::ingest {

/// Adds up weights by stack and context.
class WeightTable {
 public:
  /// Few enough that what is fetched for the first is still in the cache at the last.
  static constexpr size_t batch_size = 128;

  /// The table may be far larger than the cache, and a miss costs more than all else that is done for a sample. Those
  /// of a whole batch overlap. It holds at most `batch_size`.
  void add(std::span<const CountedStack> batch);

  /// In order of first appearance.
  std::vector<CountedStack> take() &&;

 private:
  void insert(const CountedStack& item, uint32_t hash);

  std::vector<CountedStack> items_;
  HashIndex index_;
};

}  // namespace scorch::ingest
