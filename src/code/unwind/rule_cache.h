#pragma once

#include <cstdint>
#include <vector>

#include "base/module.h"
#include "code/unwind/rule.h"

namespace scorch::unwind {

/// The rules that one worker has used, for all processes. Open addressing with the key beside its rule, so that a hit
/// reads one cache line. It grows to 8 MB, and starts over when that is full.
class RuleCache {
 public:
  /// Never zero.
  enum class Key : uint64_t {};

  /// Addresses that do not fit go without the cache.
  static bool fits(CodeAddress address) {
    return address.offset >> offset_bits == 0 && raw(address.module) >> (62 - offset_bits) == 0;
  }
  static Key key_of(CodeAddress address, Arrival arrival) {
    return Key{(uint64_t{raw(address.module)} << offset_bits | address.offset) << 2 | (raw(arrival) + 1U)};
  }

  /// Valid until the next `insert`.
  const Rule* find(Key key) const {
    const Entry& entry = entries_[position_of(key)];
    return entry.key == key ? &entry.rule : nullptr;
  }
  void insert(Key key, Rule rule);

 private:
  struct Entry {
    Key key{};
    Rule rule;
  };

  static constexpr unsigned offset_bits = 36;
  static constexpr unsigned max_size_bits = 19;

  /// Where the key is, or would go.
  size_t position_of(Key key) const {
    size_t position = (raw(key) * 0x9e3779b97f4a7c15) >> (64 - size_bits_);
    while (entries_[position].key != key && entries_[position].key != Key{}) {
      position = (position + 1) & (entries_.size() - 1);
    }
    return position;
  }
  void make_room();

  unsigned size_bits_ = 10;
  std::vector<Entry> entries_ = std::vector<Entry>(size_t{1} << size_bits_);
  size_t count_ = 0;
};

}  // namespace scorch::unwind
