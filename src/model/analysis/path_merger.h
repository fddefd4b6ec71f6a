#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

#include "model/analysis/path_tree.h"

namespace scorch::analysis {

/// Walks the paths below one root depth first, with siblings of equal rank as one node and in order of rank. It keeps
/// no tree, so it suits a view that writes each node once. Used by one thread at a time.
class PathMerger {
 public:
  /// `ranks` has one for each of `PathTree::steps`. Both must outlive this.
  PathMerger(const PathTree& paths, std::span<const uint32_t> ranks, PathId root) : paths_(paths), ranks_(ranks) {
    queue_children(root, 0);
    std::ranges::sort(pending_, std::greater(), &Pending::rank);
  }

  bool at_end() const { return pending_.empty(); }

  struct Node {
    /// 0 for an outermost frame.
    uint32_t depth;
    uint32_t rank;
  };

  /// Moves to the next node, and calls `visit_leaf(PathId)` for each entry that ends there.
  template <class VisitLeaf>
  [[gnu::always_inline]] Node next(const VisitLeaf& visit_leaf) {
    const Node node{pending_.back().depth, pending_.back().rank};
    const size_t end = pending_.size();
    size_t first = end - 1;
    while (first > 0 && pending_[first - 1].rank == node.rank && pending_[first - 1].depth == node.depth) {
      --first;
    }
    for (size_t index = first; index < end; ++index) {
      const PathId id = pending_[index].id;
      paths_.is_leaf(id) ? visit_leaf(id) : queue_children(id, node.depth + 1);
    }
    // The children take the place of their parents. They are sorted next, so any of them can fill the gap.
    const size_t children = pending_.size() - end;
    for (size_t index = first; index < end; ++index) {
      if (index < first + children) pending_[index] = pending_.back();
      pending_.pop_back();
    }
    if (children > 1) std::ranges::sort(std::span(pending_).subspan(first), std::greater(), &Pending::rank);
    return node;
  }

 private:
  struct Pending {
    uint32_t rank;
    uint32_t depth;
    PathId id;
  };

  void queue_children(PathId parent, uint32_t depth) {
    paths_.for_each_child(parent, [&](PathId id) { pending_.push_back({ranks_[paths_[id].step], depth, id}); });
  }

  const PathTree& paths_;
  std::span<const uint32_t> ranks_;
  /// The next is last. Those of one depth are siblings.
  std::vector<Pending> pending_;
};

}  // namespace scorch::analysis
