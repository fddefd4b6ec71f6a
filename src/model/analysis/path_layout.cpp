#include "model/analysis/path_layout.h"

#include <algorithm>
#include <numeric>
#include <utility>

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
    layout_.weights.resize(order.size() + 1);
    layout_.weights.front() = {};
    for (uint32_t start = 0; const uint32_t end : ends) {
      layout_.roots.push_back(start == end ? PathId::none : add_group({order.data() + start, order.data() + end}));
      start = end;
    }
    return std::move(layout_);
  }

 private:
  /// How many items ahead a pass starts fetching.
  static constexpr size_t lookahead = 24;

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
    if (next_.nodes >= layout_.nodes.capacity()) layout_.nodes.reserve(size_t{next_.nodes} + next_.nodes / 4 + 1);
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
    constexpr uint32_t least_size = 4096;
    std::vector<uint32_t> borders = {static_cast<uint32_t>(profile_.stacks.size())};
    uint32_t lowest_caller = UINT32_MAX;
    for (uint32_t id = borders.back(); id-- > least_size;) {
      lowest_caller = std::min(lowest_caller, raw(profile_.stacks[StackId{id}].caller));
      if (lowest_caller >= id && borders.back() - id >= least_size) borders.push_back(id);
    }
    borders.push_back(0);
    std::ranges::reverse(borders);
    return borders;
  }

  /// One for each tree, if the entries come tree after tree. Otherwise one for all.
  std::vector<Piece> pieces_of(std::span<const uint32_t> entries) {
    const Piece whole{.entries = entries, .end_stack = static_cast<uint32_t>(profile_.stacks.size())};
    if (pool_.size() == 1) return {whole};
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
    if (id != StackId::none) __builtin_prefetch(&extents_[raw(id)]);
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
        layout_.nodes[at.nodes++] = {step, end, at.leaves};
      }
      return at;
    };
    const size_t count = piece.stack_count();
    for (size_t index = 0; index < count; ++index) {
      if (index + lookahead < count) prefetch_extent(profile_.stacks[piece.stack(index + lookahead)].caller);
      const StackId id = piece.stack(index);
      Extent& extent = extents_[raw(id)];
      if (extent.leaves > 0) extent = add_nodes(profile_.stacks[id].location, profile_.stacks[id].caller, extent);
    }
    for (const uint32_t index : piece.entries) {
      const profile::Entry& entry = profile_.entries[index];
      const uint32_t leaf = add_nodes(entry.leaf, entry.callers, {steps_.count(entry.leaf), 1}).leaves;
      layout_.weights[leaf + 1] = entry.weight;
      layout_.entries[leaf] = index;
    }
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
