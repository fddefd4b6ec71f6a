#include "model/analysis/path_layout.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/heap.h"
#include "base/prefetch.h"

namespace scorch::analysis {
namespace {

using profile::StackId;

/// A number of nodes and of leaves. It is either the size of some subtrees, or the place where the next one goes.
struct Extent {
  uint32_t nodes;
  uint32_t leaves;

  Extent& operator+=(const Extent& other) {
    nodes += other.nodes;
    leaves += other.leaves;
    return *this;
  }
};

/// Entries of one group, with stacks that no other piece of that group uses. So threads can lay pieces out together.
struct Piece {
  std::span<const uint32_t> entries;
  /// Its stacks are among these ids, unless they are `listed`.
  uint32_t first_stack = 0;
  uint32_t end_stack = 0;
  /// Callers come before their callees.
  std::vector<StackId> listed;
  /// For its outermost frames, what `extents_` is for the callees of a stack.
  Extent top{};

  size_t stack_count() const { return listed.empty() ? end_stack - first_stack : listed.size(); }
  StackId stack(size_t index) const {
    return listed.empty() ? static_cast<StackId>(first_stack + index) : listed[index];
  }
};

/// The indices of the selected entries, group after group. `ends` gets where each group stops.
UninitializedVector<uint32_t> entries_by_group(const SampleGroups& groups, std::vector<uint32_t>& ends) {
  ends.assign(groups.values.size(), 0);
  for (const uint32_t group : groups.of_entry) {
    if (group != SampleGroups::unselected) ++ends[group];
  }
  UninitializedVector<uint32_t> order(std::accumulate(ends.begin(), ends.end(), size_t{0}));
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), uint32_t{0});
  for (uint32_t index = 0; index < groups.of_entry.size(); ++index) {
    if (groups.of_entry[index] != SampleGroups::unselected) order[ends[groups.of_entry[index]]++] = index;
  }
  return order;
}

class PathLayout {
 public:
  PathLayout(const profile::Profile& profile, const LocationSteps& steps, WorkerPool& pool)
      : profile_(profile), steps_(steps), pool_(pool), extents_(profile.stacks.size()) {}

  PathTree::Layout run(const SampleGroups& groups) && {
    std::vector<uint32_t> ends;
    const UninitializedVector<uint32_t> order = entries_by_group(groups, ends);
    layout_.entries.resize(order.size());
    for (uint32_t start = 0; const uint32_t end : ends) {
      layout_.roots.push_back(start == end ? PathId::none : add_group({order.data() + start, order.data() + end}));
      start = end;
    }
    extents_ = UninitializedVector<Extent>();
    if (layout_.nodes.size() > items_worth_returning_gaps) return_heap_gaps();
    gather_weights();
    return std::move(layout_);
  }

 private:
  /// How many items ahead a pass starts fetching.
  static constexpr size_t lookahead = 24;
  /// Fewer stacks are not worth a thread.
  static constexpr size_t least_tree_size = 4096;

  PathId add_group(std::span<const uint32_t> entries) {
    // Passing over all stacks is quicker than finding a group's own, unless the group is small.
    const bool is_large = entries.size() * 8 > profile_.entries.size();
    std::vector<Piece> pieces = is_large ? pieces_of(entries) : std::vector{with_listed_stacks(entries)};
    pool_.for_each(pieces.size(), [&](size_t index, unsigned /*worker*/) { measure(pieces[index]); });

    const Extent root = next_;
    ++next_.nodes;
    for (Piece& piece : pieces) {
      next_ += std::exchange(piece.top, next_);
    }
    // The room to spare takes address space only, and saves a copy when a small group follows a large one.
    if (next_.nodes >= layout_.nodes.capacity()) layout_.nodes.reserve(size_t{next_.nodes} + next_.nodes / 16 + 1);
    layout_.nodes.resize(next_.nodes);
    layout_.nodes[root.nodes] = {0, PathId{next_.nodes}, root.leaves};
    pool_.for_each(pieces.size(), [&](size_t index, unsigned /*worker*/) { place(pieces[index]); });
    return PathId{root.nodes};
  }

  Piece with_listed_stacks(std::span<const uint32_t> entries) {
    Piece piece{.entries = entries};
    is_listed_.resize(profile_.stacks.size());
    for (const uint32_t index : entries) {
      const auto known = static_cast<ptrdiff_t>(piece.listed.size());
      StackId id = profile_.entries[index].callers;
      for (; id != StackId::none && !is_listed_[raw(id)]; id = profile_.stacks[id].caller) {
        is_listed_[raw(id)] = true;
        piece.listed.push_back(id);
      }
      std::reverse(piece.listed.begin() + known, piece.listed.end());
    }
    for (const StackId id : piece.listed) {
      is_listed_[raw(id)] = false;
    }
    return piece;
  }

  /// The ids at which the stacks fall into trees that share no node, as those that different threads counted do. The
  /// first is 0, and the last is the number of stacks.
  std::vector<uint32_t> borders_of_stacks() const {
    std::vector<uint32_t> borders = {static_cast<uint32_t>(profile_.stacks.size())};
    uint32_t lowest_caller = UINT32_MAX;
    for (uint32_t id = borders.back(); id-- > least_tree_size;) {
      lowest_caller = std::min(lowest_caller, raw(profile_.stacks[StackId{id}].caller));
      if (lowest_caller >= id && borders.back() - id >= least_tree_size) borders.push_back(id);
    }
    borders.push_back(0);
    std::ranges::reverse(borders);
    return borders;
  }

  /// One for each tree, if the entries come tree after tree. Otherwise one for all.
  std::vector<Piece> pieces_of(std::span<const uint32_t> entries) {
    const Piece whole{.entries = entries, .end_stack = static_cast<uint32_t>(profile_.stacks.size())};
    if (pool_.size() == 1 || profile_.stacks.size() < 2 * least_tree_size) return {whole};
    std::vector<uint32_t> borders;
    std::vector<uint32_t> callers;
    pool_.for_each(2, [&](size_t task, unsigned /*worker*/) {
      if (task == 0) {
        borders = borders_of_stacks();
        return;
      }
      callers.resize(entries.size());
      std::ranges::transform(entries, callers.begin(),
                             [&](uint32_t index) { return raw(profile_.entries[index].callers); });
    });

    std::vector<Piece> pieces;
    size_t next = 0;
    for (size_t tree = 0; tree + 1 < borders.size(); ++tree) {
      const auto is_in_tree = [&](uint32_t id) {
        return (id >= borders[tree] && id < borders[tree + 1]) || id == raw(StackId::none);
      };
      const size_t first = next;
      while (next < entries.size() && is_in_tree(callers[next])) {
        ++next;
      }
      if (next > first) pieces.push_back({entries.subspan(first, next - first), borders[tree], borders[tree + 1]});
    }
    return next == entries.size() ? pieces : std::vector{whole};
  }

  void prefetch_extent(StackId id) const {
    if (id != StackId::none) prefetch_line(&extents_[raw(id)]);
  }

  /// For a stack that is not placed yet, this fetches some other node, which does no harm.
  void prefetch_place(StackId caller) const {
    if (caller == StackId::none) return;
    const Extent next = extents_[raw(caller)];
    prefetch_line(layout_.nodes.data() + next.nodes);
    prefetch_line(layout_.entries.data() + next.leaves);
  }

  /// Gives each stack the size of its subtree, its own steps included.
  void measure(Piece& piece) {
    Extent top{};
    const auto extent_of = [&](StackId id) -> Extent& { return id == StackId::none ? top : extents_[raw(id)]; };
    const size_t count = piece.stack_count();
    for (size_t index = 0; index < count; ++index) {
      extents_[raw(piece.stack(index))] = {};
    }
    for (const uint32_t index : piece.entries) {
      const profile::Entry& entry = profile_.entries[index];
      extent_of(entry.callers) += {steps_.count(entry.leaf), 1};
    }
    for (size_t index = count; index-- > 0;) {
      if (index >= lookahead) prefetch_extent(profile_.stacks[piece.stack(index - lookahead)].caller);
      const StackId id = piece.stack(index);
      const profile::StackNode node = profile_.stacks[id];
      Extent& extent = extents_[raw(id)];
      if (extent.leaves == 0) continue;
      extent.nodes += steps_.count(node.location);
      extent_of(node.caller) += extent;
    }
    piece.top = top;
  }

  /// Writes the nodes. A stack's extent turns from its size into the place of its next callee.
  void place(const Piece& piece) {
    Extent top = piece.top;
    const auto add_nodes = [&](profile::LocationId location, StackId caller, Extent size) {
      Extent& next = caller == StackId::none ? top : extents_[raw(caller)];
      Extent at = next;
      next += size;
      const PathId end{next.nodes};
      const uint32_t end_step = steps_.first(location) + steps_.count(location);
      for (uint32_t step = steps_.first(location); step < end_step; ++step) {
        PathTree::Node& node = layout_.nodes[at.nodes++];
        node.step = step;
        node.end = end;
        node.earlier_leaves = at.leaves;
      }
      return at;
    };
    auto next_entry = piece.entries.begin();
    const auto add_leaves = [&](uint32_t end_stack) {
      for (; next_entry != piece.entries.end(); ++next_entry) {
        const profile::Entry& entry = profile_.entries[*next_entry];
        if (entry.callers != StackId::none && raw(entry.callers) >= end_stack) return;
        layout_.entries[add_nodes(entry.leaf, entry.callers, {steps_.count(entry.leaf), 1}).leaves] = *next_entry;
      }
    };

    const size_t count = piece.stack_count();
    for (size_t index = 0; index < count; ++index) {
      if (index + 2 * lookahead < count) {
        prefetch_extent(profile_.stacks[piece.stack(index + 2 * lookahead)].caller);
        prefetch_place(profile_.stacks[piece.stack(index + lookahead)].caller);
      }
      const StackId id = piece.stack(index);
      Extent& extent = extents_[raw(id)];
      if (extent.leaves > 0) extent = add_nodes(profile_.stacks[id].location, profile_.stacks[id].caller, extent);
      // Entries mostly come in the order of their stacks, whose nodes are then still in the cache.
      if (index % 256 == 0 && piece.listed.empty()) add_leaves(raw(id) + 1);
    }
    add_leaves(UINT32_MAX);
  }

  void gather_weights() {
    constexpr size_t task_size = 64 << 10;
    const UninitializedVector<uint32_t>& entries = layout_.entries;
    layout_.weights.resize(entries.size() + 1);
    layout_.weights.front() = {};
    pool_.for_each((entries.size() + task_size - 1) / task_size, [&](size_t task, unsigned /*worker*/) {
      const size_t end = std::min(entries.size(), (task + 1) * task_size);
      for (size_t leaf = task * task_size; leaf < end; ++leaf) {
        if (leaf + lookahead < end) prefetch_line(&profile_.entries[entries[leaf + lookahead]]);
        layout_.weights[leaf + 1] = profile_.entries[entries[leaf]].weight;
      }
    });
  }

  const profile::Profile& profile_;
  const LocationSteps& steps_;
  WorkerPool& pool_;
  /// For each stack.
  UninitializedVector<Extent> extents_;
  std::vector<bool> is_listed_;
  /// Where the next group goes.
  Extent next_{};
  PathTree::Layout layout_;
};

}  // namespace

PathTree::Layout lay_out_paths(const profile::Profile& profile, const SampleGroups& groups, const LocationSteps& steps,
                               WorkerPool& pool) {
  return PathLayout(profile, steps, pool).run(groups);
}

}  // namespace scorch::analysis
