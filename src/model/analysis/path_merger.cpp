#include "model/analysis/path_merger.h"

#include <algorithm>
#include <utility>

namespace scorch::analysis {
namespace {

class PathMerger {
 public:
  PathMerger(const PathTree& paths, std::span<const uint32_t> ranks, PathId root) : paths_(paths), ranks_(ranks) {
    queue_children(root, 0);
    sort_from(0);
  }

  bool at_end() const { return pending_.empty(); }

  void fill(MergedStretch& stretch) {
    constexpr size_t stretch_size = 8192;
    stretch.nodes.clear();
    stretch.ends.clear();
    while (stretch.nodes.size() < stretch_size && !at_end()) {
      add_next(stretch);
    }
  }

 private:
  struct Pending {
    uint32_t rank;
    uint32_t depth;
    PathId id;
  };

  static void add_node(MergedStretch& stretch, uint32_t depth, uint32_t rank) {
    MergedStretch::Node& node = stretch.nodes.emplace_back();
    node.depth = depth;
    node.rank = rank;
  }

  [[gnu::always_inline]] void add_next(MergedStretch& stretch) {
    const uint32_t rank = pending_.back().rank;
    uint32_t depth = pending_.back().depth;
    const size_t end = pending_.size();
    size_t first = end - 1;
    while (first > 0 && pending_[first - 1].rank == rank && pending_[first - 1].depth == depth) {
      --first;
    }
    add_node(stretch, depth, rank);
    // Most nodes stand alone, and have one child.
    if (first == end - 1) {
      PathId id = pending_.back().id;
      while (paths_.has_one_child(id)) {
        id = PathTree::after(id);
        add_node(stretch, ++depth, ranks_[paths_[id].step]);
      }
      pending_.pop_back();
      go_below(id, depth, stretch);
    } else {
      for (size_t index = first; index < end; ++index) {
        go_below(pending_[index].id, depth, stretch);
      }
      pending_.erase(pending_.begin() + static_cast<ptrdiff_t>(first), pending_.begin() + static_cast<ptrdiff_t>(end));
    }
    sort_from(first);
  }

  [[gnu::always_inline]] void go_below(PathId id, uint32_t depth, MergedStretch& stretch) {
    if (!paths_.is_leaf(id)) return queue_children(id, depth + 1);
    MergedStretch::End& end = stretch.ends.emplace_back();
    end.node = static_cast<uint32_t>(stretch.nodes.size() - 1);
    end.leaf = paths_.leaf(id);
  }

  [[gnu::always_inline]] void queue_children(PathId parent, uint32_t depth) {
    // The order of ranks jumps about in the tree, which the processor cannot foresee. But a subtree lies in one piece,
    // so a small one is fetched whole when the walk first comes near it.
    constexpr size_t small_subtree = 512;
    const bool is_fetched = paths_.subtree_size(parent) <= small_subtree;
    for (PathId id = PathTree::after(parent), end = paths_[parent].end; id != end; id = paths_[id].end) {
      if (!is_fetched && paths_.subtree_size(id) <= small_subtree) paths_.prefetch_subtree(id);
      Pending& pending = pending_.emplace_back();
      pending.rank = ranks_[paths_[id].step];
      pending.depth = depth;
      pending.id = id;
    }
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

}  // namespace

void merge_paths(const PathTree& paths, std::span<const uint32_t> ranks, PathId root, WorkerPool& pool,
                 const std::function<void(const MergedStretch&)>& read) {
  // Two threads work on these, which must not share a cache line.
  alignas(64) PathMerger merger(paths, ranks, root);
  alignas(64) MergedStretch ready;
  alignas(64) MergedStretch next;
  for (merger.fill(ready); !merger.at_end(); std::swap(ready, next)) {
    pool.for_each(2, [&](size_t task, unsigned /*worker*/) { task == 0 ? merger.fill(next) : read(ready); });
  }
  read(ready);
}

}  // namespace scorch::analysis
