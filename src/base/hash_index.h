#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace scorch {

/// Spreads the bits of `key` over a hash for `HashIndex`.
inline uint32_t mixed_hash(uint64_t key) {
  const __uint128_t product = __uint128_t{key} * 0x9e3779b97f4a7c15;
  return static_cast<uint32_t>((static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64)) >> 32);
}

/// Finds the items of an array by their hashes. Unlike a `HashMap`, it lets a lookup be taken in steps, so that the
/// cache misses of many lookups overlap. It uses open addressing with linear probing.
class HashIndex {
 public:
  static constexpr uint32_t absent = UINT32_MAX;

  void prefetch(uint32_t hash) const { __builtin_prefetch(&slots_[home_of(hash)]); }

  /// The first item with this hash, which is nearly always the one that is looked for.
  uint32_t candidate(uint32_t hash) const {
    return slots_[place_of(hash, [](uint32_t) { return true; })].item;
  }

  /// The item with this hash for which `matches(item)` holds. If there is none, `fresh` becomes that item.
  template <class Matches>
  uint32_t find_or_add(uint32_t hash, uint32_t fresh, const Matches& matches) {
    Slot& slot = slots_[place_of(hash, matches)];
    if (slot.item != absent) return slot.item;
    slot = {hash, fresh};
    if (++count_ * 3 > slots_.size() * 2) grow();
    return fresh;
  }

 private:
  struct Slot {
    uint32_t hash = 0;
    uint32_t item = absent;
  };

  /// A slot's place comes from the top bits of its hash, so growing reads and writes in sequence.
  size_t home_of(uint32_t hash) const { return hash >> shift_; }

  /// That of the matching item, or else of the free slot where it would go.
  template <class Matches>
  size_t place_of(uint32_t hash, const Matches& matches) const {
    size_t place = home_of(hash);
    while (slots_[place].item != absent && (slots_[place].hash != hash || !matches(slots_[place].item))) {
      place = (place + 1) & (slots_.size() - 1);
    }
    return place;
  }

  [[gnu::noinline]] void grow() {
    const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(slots_.size() * 2));
    --shift_;
    for (const Slot& slot : old) {
      if (slot.item != absent) slots_[place_of(slot.hash, [](uint32_t) { return false; })] = slot;
    }
  }

  size_t count_ = 0;
  unsigned shift_ = 28;
  std::vector<Slot> slots_ = std::vector<Slot>(size_t{1} << (32 - shift_));
};

}  // namespace scorch
