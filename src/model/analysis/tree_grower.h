#pragma once

#include <vector>

#include "model/analysis/call_tree.h"
#include "model/analysis/path_tree.h"

namespace scorch::analysis {

/// Merges paths into call trees, a level at a time, and does no work below a node that is pruned.
/// It keeps its scratch space from tree to tree. Used by one thread.
class alignas(64) TreeGrower {
 public:
  enum class Direction : uint8_t { to_callers, to_callees };

  struct Growth {
    const PathTree& paths;
    Direction direction;
    ChildOrder order;
    /// `whole` is not empty.
    Pruning pruning;
    /// If set, the frames of one class are one node, whether they were inlined or not.
    const FunctionClasses* classes = nullptr;
  };

  explicit TreeGrower(const profile::Profile& profile);

  /// Gives `parent` one child per distinct frame at `starts`, and grows on from there. No start lies below another.
  void grow(CallTree& tree, NodeId parent, std::span<const PathId> starts, const Growth& growth);

  /// The starts for all that lies below `roots`, some of which may be none.
  static std::vector<PathId> outermost_frames(const PathTree& paths, std::span<const PathId> roots);

 private:
  /// A place in the path tree, with the samples that pass through it.
  struct Cursor {
    PathId path;
    /// Its place in `branches_`, while its level is under way.
    uint32_t branch;
    Weight weight;
  };

  /// Cursors that have reached one frame. Once it is a node, they are `cursors_[first, first + count)`.
  struct Branch {
    FrameKey frame{};
    Weight weight;
    uint32_t first = 0;
    uint32_t count = 0;
    NodeId node = NodeId::root;
  };

  void reach(PathId path, const Weight& weight, const Growth& growth);
  Weight advance(const Branch& branch, const Growth& growth);
  void branch_out(CallTree& tree, NodeId parent, const Growth& growth);
  void choose_branches(const Growth& growth);

  const profile::Profile& profile_;
  /// Nodes that have no children yet. Their cursors lie in `cursors_` in the same order.
  std::vector<Branch> unfinished_;
  UninitializedVector<Cursor> cursors_;
  /// The cursors of the level under way, their branches, and which of those become nodes.
  UninitializedVector<Cursor> moved_;
  std::vector<Branch> branches_;
  std::vector<uint32_t> chosen_;
  /// For each frame key, its place in `branches_`. All are `no_branch` between levels.
  std::vector<uint32_t> branch_of_;
};

}  // namespace scorch::analysis
