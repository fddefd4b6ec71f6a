#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include "base/prefetch.h"

namespace scorch {

/// Spreads the bits of `key` over a hash for `HashIndex`.
inline uint32_t mixed_hash(uint64_t key) {
  const __uint128_t product = __uint128_t{key} * 0x9e3779b97f4a7c15;
  return static_cast<uint32_t>((static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64)) >> 32);
}

/// Finds the items of an array by their hashes. Unlike a `HashMap`, it lets a lookup be taken in steps, so that the
/// cache misses of many lookups overlap.
///
/// A bucket fills one cache line, and is searched without a branch: where an item lies in it is random, and guessing
/// wrong would cost more than the search. What does not fit goes into the next bucket.
class HashIndex {
 public:
  static constexpr uint32_t absent = UINT32_MAX;

  void prefetch(uint32_t hash) const { prefetch_line(&buckets_[home_of(hash)]); }

  /// The item with this hash, which is nearly always the one that is looked for. Where several have it, the result may
  /// be any number.
  [[gnu::always_inline]] uint32_t candidate(uint32_t hash) const {
    for (size_t place = home_of(hash);; place = after(place)) {
      const Bucket& bucket = buckets_[place];
      const uint32_t item = bucket.item_with(hash);
      if (!bucket.is_full() || item != absent) return item;
    }
  }

  /// The item with this hash for which `matches(item)` holds. If there is none, `fresh` becomes that item.
  template <class Matches>
  uint32_t find_or_add(uint32_t hash, uint32_t fresh, const Matches& matches) {
    size_t place = home_of(hash);
    for (;; place = after(place)) {
      const Bucket& bucket = buckets_[place];
      const size_t searched = bucket.item_with(hash) == absent ? 0 : bucket.count;
      for (size_t slot = 0; slot < searched; ++slot) {
        if (bucket.hashes[slot] == hash && matches(bucket.item(slot))) return bucket.item(slot);
      }
      if (!bucket.is_full()) break;
    }
    buckets_[place].add(hash, fresh);
    if (++count_ > buckets_.size() * greatest_mean_count) grow();
    return fresh;
  }

 private:
  struct alignas(64) Bucket {
    static constexpr size_t capacity = 7;

    std::array<uint32_t, capacity> hashes{};
    uint32_t count = 0;
    /// The 0 of a free slot thus stands for `absent`. The last slot is always free: it lies opposite `count`.
    std::array<uint32_t, capacity + 1> items_plus_one{};

    bool is_full() const { return count == capacity; }
    uint32_t item(size_t slot) const { return items_plus_one[slot] - 1; }
    void add(uint32_t hash, uint32_t added) {
      hashes[count] = hash;
      items_plus_one[count++] = added + 1;
    }

    /// It compares all hashes at once, and ORs the slots that match. So several matches give a meaningless number.
    [[gnu::always_inline]] uint32_t item_with(uint32_t hash) const {
      using Four = uint32_t __attribute__((vector_size(16)));
      const auto [first, second, third, fourth] = std::bit_cast<std::array<Four, 4>>(*this);
      Four found = (std::bit_cast<Four>(first == hash) & third) | (std::bit_cast<Four>(second == hash) & fourth);
      found |= __builtin_shufflevector(found, found, 2, 3, 0, 1);
      return (found[0] | found[1]) - 1;
    }
  };
  /// The table grows once its buckets hold more items than this on average.
  static constexpr size_t greatest_mean_count = 5;

  /// A bucket's place comes from the top bits of its hashes, so growing reads and writes in sequence.
  size_t home_of(uint32_t hash) const { return hash >> shift_; }
  size_t after(size_t place) const { return (place + 1) & (buckets_.size() - 1); }

  [[gnu::noinline]] void grow() {
    const std::vector<Bucket> old = std::exchange(buckets_, std::vector<Bucket>(buckets_.size() * 2));
    --shift_;
    for (const Bucket& bucket : old) {
      for (size_t slot = 0; slot < bucket.count; ++slot) {
        size_t place = home_of(bucket.hashes[slot]);
        while (buckets_[place].is_full()) {
          place = after(place);
        }
        buckets_[place].add(bucket.hashes[slot], bucket.item(slot));
      }
    }
  }

  size_t count_ = 0;
  unsigned shift_ = 31;
  std::vector<Bucket> buckets_ = std::vector<Bucket>(size_t{1} << (32 - shift_));
};

}  // namespace scorch
