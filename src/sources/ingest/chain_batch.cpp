#include "sources/ingest/chain_batch.h"

#include <algorithm>

#include "base/prefetch.h"

namespace scorch::ingest {

using profile::StackId;

void ChainBatch::add(std::span<const profile::LocationId> chain, size_t shared, StackId& result) {
  // A chain can go along with the others only from a stack that is known already. That is worth a few repeated steps.
  constexpr size_t most_repeated_steps = 4;
  shared_with_path_ = std::min(shared_with_path_, shared);
  const bool starts_known = is_large_ && shared - shared_with_path_ <= most_repeated_steps;
  const size_t depth = starts_known ? shared_with_path_ : shared;

  const auto first = static_cast<uint32_t>(locations_.size());
  locations_.insert(locations_.end(), chain.begin() + static_cast<ptrdiff_t>(depth), chain.end());
  if (starts_known && depth < chain.size()) active_.push_back(static_cast<uint32_t>(walks_.size()));
  Walk& walk = walks_.emplace_back();
  walk.depth = static_cast<uint32_t>(depth);
  walk.first = walk.next = first;
  walk.end = static_cast<uint32_t>(locations_.size());
  if (starts_known && depth > 0) walk.stack = path_[depth - 1];
  walk.result = &result;
}

void ChainBatch::finish(profile::StackSet& stacks) {
  if (reached_.size() < locations_.size()) reached_.resize(locations_.size());
  if (active_.size() > 1) follow_known_stacks(stacks);
  for (const Walk& walk : walks_) {
    path_.resize(std::max<size_t>(path_.size(), walk.depth + walk.end - walk.first));
    auto step = std::copy(reached_.begin() + walk.first, reached_.begin() + walk.next, path_.begin() + walk.depth);
    StackId stack = step == path_.begin() ? StackId::none : step[-1];
    for (uint32_t index = walk.next; index < walk.end; ++index) {
      *step++ = stack = stacks.add(locations_[index], stack);
    }
    *walk.result = stack;
    shared_with_path_ = static_cast<size_t>(step - path_.begin());
  }
  walks_.clear();
  locations_.clear();
  active_.clear();
  constexpr size_t stacks_that_fit_the_cache = 32 << 10;
  is_large_ = stacks.nodes().size() > stacks_that_fit_the_cache;
}

/// Takes each walk as far as its stacks exist, and leaves in the cache what adding the next one will read.
void ChainBatch::follow_known_stacks(const profile::StackSet& stacks) {
  while (!active_.empty()) {
    std::erase_if(active_, [&](uint32_t index) { return !advance(walks_[index], stacks); });
    std::erase_if(active_, [&](uint32_t index) {
      Walk& walk = walks_[index];
      walk.candidate = stacks.candidate(walk.stack, locations_[walk.next]);
      if (walk.candidate == StackId::none) return true;
      prefetch_line(&stacks.nodes()[walk.candidate]);
      return false;
    });
  }
}

/// Takes the steps that need no hash table. False if the walk can go no further.
[[gnu::always_inline]] inline bool ChainBatch::advance(Walk& walk, const profile::StackSet& stacks) {
  const uint32_t start = walk.next;
  const bool has_candidate = walk.candidate != StackId::none;
  StackId stack = walk.stack;
  StackId child = has_candidate ? walk.candidate : profile::StackSet::after(stack);
  uint32_t next = start;
  for (; next < walk.end && stacks.is_child(child, stack, locations_[next]); ++next) {
    reached_[next] = stack = child;
    child = profile::StackSet::after(stack);
  }
  walk.next = next;
  walk.stack = stack;
  if (next == walk.end || (has_candidate && next == start)) return false;
  stacks.prefetch_candidate(stack, locations_[next]);
  return true;
}

}  // namespace scorch::ingest
