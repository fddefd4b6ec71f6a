#pragma once

#include <vector>

#include "model/analysis/call_tree.h"
#include "model/analysis/path_tree.h"

namespace scorch::analysis {

/// Merges paths into call trees, a level at a time, and does no work below a node that is pruned.
/// It keeps its scratch space from tree to tree. Used by one thread.
class TreeGrower {
 public:
  enum class Direction : uint8_t { to_callers, to_callees };

  /// A place in the path tree, with the samples that pass through it.
  struct Cursor {
    PathId path;
    Weight weight;
  };

  struct Growth {
    const PathTree& paths;
    Direction direction;
    ChildOrder order;
    /// `whole` is not empty.
    Pruning pruning;
  };

  explicit TreeGrower(const profile::Profile& profile);

  /// Gives `parent` one child per distinct frame at `starts`, and grows on from there. Towards callees, no start lies
  /// below another and each has its node's total weight.
  void grow(CallTree& tree, NodeId parent, std::span<const Cursor> starts, const Growth& growth);

  /// The cursors for all that lies below `root`.
  static std::vector<Cursor> outermost_frames(const PathTree& paths, PathId root);

 private:
  /// Cursors that have reached one frame. Once it is a node, they are `cursors_[first, first + count)`.
  struct Branch {
    FrameKey frame{};
    Weight weight;
    uint32_t first = 0;
    uint32_t count = 0;
    NodeId node = NodeId::root;
  };

  Weight advance(const Branch& branch, const Growth& growth);
  void branch_out(CallTree& tree, NodeId parent, const Growth& growth);
  void collect_branches(const Growth& growth);

  const profile::Profile& profile_;
  /// Nodes that have no children yet. Their cursors lie in `cursors_` in the same order.
  std::vector<Branch> unfinished_;
  std::vector<Cursor> cursors_;
  /// The cursors of the level under way, and their branches.
  std::vector<Cursor> moved_;
  std::vector<Branch> branches_;
  /// For each frame key, its place in `branches_`. All are `no_branch` between levels.
  std::vector<uint32_t> branch_of_;
};

}  // namespace scorch::analysis
