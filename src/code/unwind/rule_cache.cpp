#include "code/unwind/rule_cache.h"

#include <algorithm>
#include <utility>

namespace scorch::unwind {

void RuleCache::insert(Key key, Rule rule) {
  if (count_ >= entries_.size() / 2) make_room();
  entries_[position_of(key)] = {key, rule};
  ++count_;
}

void RuleCache::make_room() {
  if (size_bits_ == max_size_bits) {
    std::fill(entries_.begin(), entries_.end(), Entry{});
    count_ = 0;
    return;
  }
  ++size_bits_;
  const std::vector<Entry> old = std::exchange(entries_, std::vector<Entry>(size_t{1} << size_bits_));
  for (const Entry& entry : old) {
    if (entry.key != Key{}) entries_[position_of(entry.key)] = entry;
  }
}

}  // namespace scorch::unwind
