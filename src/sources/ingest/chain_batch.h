#pragma once

#include <span>
#include <vector>

#include "model/profile/stack_set.h"

namespace scorch::ingest {

/// Adds chains of callers to a set of stacks, many at a time. With a million stacks, each step down a chain is a cache
/// miss that depends on the step before. The chains of a batch take their steps in turn, so that the misses overlap.
class ChainBatch {
 public:
  /// `chain` is outermost first, and its first `shared` locations are those of the chain before. `finish` writes its
  /// stack to `result`.
  void add(std::span<const profile::LocationId> chain, size_t shared, profile::StackId& result);
  void finish(profile::StackSet& stacks);

 private:
  /// The part of a chain that has to be looked up.
  struct Walk {
    /// How many frames lie outside it.
    uint32_t depth = 0;
    /// These index `locations_` and `reached_`. The stacks before `next` are known.
    uint32_t first = 0;
    uint32_t next = 0;
    uint32_t end = 0;
    /// The stack before `next`, and what may be the stack at `next`.
    profile::StackId stack = profile::StackId::none;
    profile::StackId candidate = profile::StackId::none;
    profile::StackId* result = nullptr;
  };

  void follow_known_stacks(const profile::StackSet& stacks);
  bool advance(Walk& walk, const profile::StackSet& stacks);

  std::vector<Walk> walks_;
  std::vector<profile::LocationId> locations_;
  std::vector<profile::StackId> reached_;
  /// The walks that start from a known stack, and have not yet left the known ones.
  std::vector<uint32_t> active_;
  /// For each frame of the last finished chain, the stack from it outwards.
  std::vector<profile::StackId> path_;
  /// How many frames of `path_` all chains since then have shared.
  size_t shared_with_path_ = 0;
  /// In a small set there are no misses to overlap.
  bool is_large_ = false;
};

}  // namespace scorch::ingest
