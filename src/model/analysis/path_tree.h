// A profile's stacks, laid out once for reading from the outermost frames inwards. Tables and call trees are both read
// off this.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/lazy.h"
#include "base/parallel.h"
#include "base/prefetch.h"
#include "base/uninitialized.h"
#include "model/analysis/location_steps.h"

namespace scorch::analysis {

enum class PathId : uint32_t { none = UINT32_MAX };
/// Counts the leaves in the order of the tree.
enum class LeafId : uint32_t {};

/// Nodes lie in depth-first order, so that a walk reads memory in sequence. Each entry ends at a leaf of its own.
///
/// Siblings may have equal steps: merging them here would take a lookup for every node, and those who read the tree add
/// up by frame anyway. Their order depends on that of the entries, so ids must not reach an output. Any thread may
/// read.
class PathTree {
 public:
  struct Node {
    /// Indexes `LocationSteps::all`. A root has no step.
    uint32_t step;
    /// The nodes below this one are those between its id and this.
    PathId end;
    /// How many leaves have lower ids.
    uint32_t earlier_leaves;
  };

  /// What a tree is made of.
  struct Layout {
    UninitializedVector<Node> nodes;
    /// Zero, and then the weight of each leaf.
    UninitializedVector<Weight> weights;
    /// For each leaf, its index in `Profile::entries`.
    UninitializedVector<uint32_t> entries;
    /// For each group of samples, in ascending order; none for an empty one.
    std::vector<PathId> roots;
  };

  PathTree(const profile::Profile& profile, const SampleGroups& groups, LocationSteps steps, WorkerPool& pool);

  /// Only the stacks that end at `leaves`, which are in ascending order and below one root.
  PathTree paths_to(std::span<const PathId> leaves) const;

  /// Other paths of the same steps. If they stand for no entries, `Layout::entries` may be empty.
  PathTree with_layout(Layout layout) const { return {steps_, std::move(layout)}; }

  size_t size() const { return layout_.nodes.size() - 1; }
  std::span<const PathId> roots() const { return layout_.roots; }
  std::span<const Step> steps() const { return all_steps_; }

  static PathId after(PathId id) { return PathId{raw(id) + 1}; }
  const Node& operator[](PathId id) const { return layout_.nodes[raw(id)]; }
  const Step& step(PathId id) const { return all_steps_[(*this)[id].step]; }
  bool is_leaf(PathId id) const { return (*this)[id].end == after(id); }
  bool has_one_child(PathId id) const { return (*this)[after(id)].end == (*this)[id].end; }
  size_t subtree_size(PathId id) const { return raw((*this)[id].end) - raw(id); }
  void prefetch_subtree(PathId id) const {
    constexpr size_t nodes_of_a_line = 64 / sizeof(Node);
    for (size_t index = raw(id), end = raw((*this)[id].end); index < end; index += nodes_of_a_line) {
      prefetch_line(&layout_.nodes[index]);
    }
  }

  /// `id` is a leaf.
  LeafId leaf(PathId id) const { return LeafId{(*this)[id].earlier_leaves}; }
  /// Its index in `Profile::entries`.
  uint32_t entry(LeafId leaf) const { return layout_.entries[raw(leaf)]; }
  Weight weight(LeafId leaf) const { return between(layout_.weights[raw(leaf)], layout_.weights[raw(leaf) + 1]); }

  /// Of the stacks that pass through a node or end there.
  Weight total(PathId id) const { return between(weight_before(id), weight_before((*this)[id].end)); }
  /// Starts fetching what `total` reads. The node itself should be in the cache.
  void prefetch_total(PathId id) const { prefetch_line(&weight_before(id)); }
  /// For a pass in the order of ids that also reads totals.
  void prefetch_ahead_of(PathId id) const {
    constexpr uintptr_t distance = 1024;
    prefetch_line(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(&(*this)[id]) + distance));
    prefetch_line(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(&weight_before(id)) + distance));
  }

  /// For each node. Only a root has none. They are worked out on first use, which most views never make.
  const IdVector<PathId, PathId>& parents() const;

  template <class Visit>
  [[gnu::always_inline]] void for_each_child(PathId parent, Visit&& visit) const {
    const PathId end = (*this)[parent].end;
    for (PathId id = after(parent); id != end; id = (*this)[id].end) {
      visit(id);
    }
  }

 private:
  PathTree(std::shared_ptr<const LocationSteps> steps, Layout layout);
  void close_layout();
  static Weight between(const Weight& before, const Weight& through) {
    return {through.samples - before.samples, through.period - before.period};
  }
  const Weight& weight_before(PathId id) const { return layout_.weights[(*this)[id].earlier_leaves]; }

  std::shared_ptr<const LocationSteps> steps_;
  std::span<const Step> all_steps_;
  /// Here the weights are running sums, and one more node marks the end.
  Layout layout_;
  Lazy<IdVector<PathId, PathId>> parents_;
};

}  // namespace scorch::analysis
