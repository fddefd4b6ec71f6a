#include "sources/ingest/weight_table.h"

#include <array>
#include <cassert>
#include <utility>

#include "base/prefetch.h"

namespace scorch::ingest {
namespace {

uint32_t hash_of(const CountedStack& item) {
  const uint64_t rest = uint64_t{raw(item.callers)} << 32 | item.context;
  return mixed_hash(hash_value(item.leaf) + rest * 0xd6e8feb86659fd93);
}

bool is_same_stack(const CountedStack& left, const CountedStack& right) {
  return left.leaf == right.leaf && left.callers == right.callers && left.context == right.context;
}

}  // namespace

void WeightTable::add(std::span<const CountedStack> batch) {
  assert(batch.size() <= batch_size);
  std::array<uint32_t, batch_size> hashes{};
  for (size_t index = 0; index < batch.size(); ++index) {
    hashes[index] = hash_of(batch[index]);
    index_.prefetch(hashes[index]);
  }
  std::array<uint32_t, batch_size> candidates{};
  for (size_t index = 0; index < batch.size(); ++index) {
    const uint32_t item = candidates[index] = index_.candidate(hashes[index]);
    if (item >= items_.size()) continue;
    prefetch_line(&items_[item].weight);
    prefetch_line(&items_[item].context);
  }
  for (size_t index = 0; index < batch.size(); ++index) {
    const uint32_t item = candidates[index];
    if (item < items_.size() && is_same_stack(items_[item], batch[index])) {
      items_[item].weight += batch[index].weight;
    } else {
      insert(batch[index], hashes[index]);
    }
  }
}

void WeightTable::insert(const CountedStack& item, uint32_t hash) {
  const auto fresh = static_cast<uint32_t>(items_.size());
  const uint32_t found =
      index_.find_or_add(hash, fresh, [&](uint32_t index) { return is_same_stack(items_[index], item); });
  if (found == fresh) {
    items_.push_back(item);
  } else {
    items_[found].weight += item.weight;
  }
}

std::vector<CountedStack> WeightTable::take() && {
  index_ = {};
  return std::move(items_);
}

}  // namespace scorch::ingest
