#include "sources/ingest/weight_table.h"

#include <array>
#include <cassert>
#include <utility>

namespace scorch::ingest {
namespace {

uint32_t hash_of(const CountedStack& item) {
  const uint64_t rest = uint64_t{raw(item.callers)} << 32 | item.context;
  const __uint128_t product = __uint128_t{hash_value(item.leaf) + rest * 0xd6e8feb86659fd93} * 0x9e3779b97f4a7c15;
  return static_cast<uint32_t>((static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64)) >> 32);
}

}  // namespace

void WeightTable::add(std::span<const CountedStack> batch) {
  assert(batch.size() <= batch_size);
  while ((items_.size() + batch.size()) * 3 > slots_.size() * 2) {
    grow();
  }
  std::array<uint32_t, batch_size> hashes{};
  for (size_t index = 0; index < batch.size(); ++index) {
    hashes[index] = hash_of(batch[index]);
    __builtin_prefetch(&slots_[home_of(hashes[index])]);
  }
  for (size_t index = 0; index < batch.size(); ++index) {
    const Slot slot = slots_[home_of(hashes[index])];
    if (slot.item == 0) continue;
    __builtin_prefetch(&items_[slot.item - 1].weight);
    __builtin_prefetch(&items_[slot.item - 1].context);
  }
  for (size_t index = 0; index < batch.size(); ++index) {
    insert(batch[index], hashes[index]);
  }
}

void WeightTable::insert(const CountedStack& item, uint32_t hash) {
  size_t place = home_of(hash);
  for (; slots_[place].item != 0; place = (place + 1) & (slots_.size() - 1)) {
    if (slots_[place].hash != hash) continue;
    CountedStack& known = items_[slots_[place].item - 1];
    if (known.leaf == item.leaf && known.callers == item.callers && known.context == item.context) {
      known.weight += item.weight;
      return;
    }
  }
  items_.push_back(item);
  slots_[place] = {hash, static_cast<uint32_t>(items_.size())};
}

void WeightTable::grow() {
  const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(slots_.size() * 2));
  --shift_;
  for (const Slot& slot : old) {
    if (slot.item == 0) continue;
    size_t place = home_of(slot.hash);
    while (slots_[place].item != 0) {
      place = (place + 1) & (slots_.size() - 1);
    }
    slots_[place] = slot;
  }
}

std::vector<CountedStack> WeightTable::take() && {
  slots_ = std::vector<Slot>();
  return std::move(items_);
}

}  // namespace scorch::ingest
