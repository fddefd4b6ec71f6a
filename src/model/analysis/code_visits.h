// Where in a path tree each row of a table is met.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/analysis/path_tree.h"
#include "model/analysis/tree_tops.h"

namespace scorch::analysis {

/// Where the stacks of one group of samples meet one group of code, within a stretch of the tree.
struct CodeVisit {
  uint32_t group = 0;
  uint32_t code = 0;
  /// Of the stacks that hold the code. Recursion counts once.
  Weight total;
  /// How near the root it stands at best, counted from 1.
  uint32_t depth = UINT32_MAX;
  /// The first node of the stretch.
  PathId start{};
  /// Where a stack first enters the code, and where one ends in it. Both are distances from `start`, and ascend.
  std::span<const uint16_t> entrances;
  std::span<const uint16_t> leaves;
};

struct VisitedStretch {
  std::vector<CodeVisit> visits;
  /// What the visits point to.
  UninitializedVector<uint16_t> nodes;
};

struct CodeVisits {
  /// In the order of the tree.
  std::vector<VisitedStretch> stretches;
  std::optional<TreeTops> tops;
};

/// Unless it is `for_trees`, the visits have no entrances and leaves, and there are no tops.
CodeVisits visit_code(const PathTree& paths, size_t code_count, bool for_trees, WorkerPool& pool);

}  // namespace scorch::analysis
