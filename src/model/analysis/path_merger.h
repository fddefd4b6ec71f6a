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
    sort_from(0);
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
    // Most nodes stand alone, and have one child.
    if (Pending& alone = pending_.back(); first == end - 1 && paths_.has_one_child(alone.id)) {
      set(alone, PathTree::after(alone.id), node.depth + 1);
      return node;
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
    sort_from(first);
    return node;
  }

 private:
  struct Pending {
    uint32_t rank;
    uint32_t depth;
    PathId id;
  };

  void set(Pending& pending, PathId id, uint32_t depth) const {
    pending.rank = ranks_[paths_[id].step];
    pending.depth = depth;
    pending.id = id;
  }

  [[gnu::always_inline]] void queue_children(PathId parent, uint32_t depth) {
    paths_.for_each_child(parent, [&](PathId id) { set(pending_.emplace_back(), id, depth); });
  }

  /// They have one depth. A few are sorted by a fixed sequence of swaps, since a branch on their order is random.
  [[gnu::always_inline]] void sort_from(size_t first) {
    constexpr size_t few = 6;
    const std::span<Pending> siblings = std::span(pending_).subspan(first);
    if (siblings.size() > few) {
      std::ranges::sort(siblings, std::greater(), &Pending::rank);
      return;
    }
    for (size_t last = 1; last < siblings.size(); ++last) {
      uint64_t least = key_of(siblings[last]);
      for (Pending& earlier : siblings.first(last)) {
        const uint64_t key = key_of(earlier);
        set_key(earlier, std::max(key, least));
        least = std::min(key, least);
      }
      set_key(siblings[last], least);
    }
  }
  static uint64_t key_of(const Pending& pending) { return uint64_t{pending.rank} << 32 | raw(pending.id); }
  static void set_key(Pending& pending, uint64_t key) {
    pending.rank = static_cast<uint32_t>(key >> 32);
    pending.id = static_cast<PathId>(key);
  }

  const PathTree& paths_;
  std::span<const uint32_t> ranks_;
  /// The next is last. Those of one depth are siblings.
  UninitializedVector<Pending> pending_;
};

}  // namespace scorch::analysis
