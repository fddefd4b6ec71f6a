#include "model/analysis/tree_grower.h"

#include <algorithm>
#include <tuple>

#include "base/prefetch.h"

namespace scorch::analysis {
namespace {

constexpr uint32_t no_branch = UINT32_MAX;
/// The cursors of one frame lie all over the tree, so what they read is fetched this many cursors ahead.
constexpr size_t cursors_ahead = 12;

}  // namespace

TreeGrower::TreeGrower(const profile::Profile& profile)
    : profile_(profile), branch_of_(profile.functions.size() * 2, no_branch) {}

std::vector<PathId> TreeGrower::outermost_frames(const PathTree& paths, std::span<const PathId> roots) {
  std::vector<PathId> frames;
  for (const PathId root : roots) {
    if (root != PathId::none) paths.for_each_child(root, [&](PathId id) { frames.push_back(id); });
  }
  return frames;
}

/// Adds a cursor to the level under way, and its weight to the branch of its frame.
[[gnu::always_inline]] inline void TreeGrower::reach(PathId path, const Weight& weight, const Growth& growth) {
  FrameKey frame = growth.paths.step(path).frame;
  if (growth.classes != nullptr) frame = frame_key((*growth.classes)[function_of(frame)], false);
  uint32_t& index = branch_of_[raw(frame)];
  if (index == no_branch) {
    index = static_cast<uint32_t>(branches_.size());
    branches_.push_back({.frame = frame});
  }
  Branch& branch = branches_[index];
  branch.weight += weight;
  ++branch.count;
  Cursor& cursor = moved_.emplace_back();
  cursor.path = path;
  cursor.branch = index;
  cursor.weight = weight;
}

void TreeGrower::grow(CallTree& tree, NodeId parent, std::span<const PathId> starts, const Growth& growth) {
  for (size_t index = 0; index < starts.size(); ++index) {
    if (index + 2 * cursors_ahead < starts.size()) {
      const PathTree::Node* node = &growth.paths[starts[index + 2 * cursors_ahead]];
      prefetch_line(node);
      prefetch_line(node + 1);
      growth.paths.prefetch_total(starts[index + cursors_ahead]);
    }
    reach(starts[index], growth.paths.total(starts[index]), growth);
  }
  branch_out(tree, parent, growth);
  while (!unfinished_.empty()) {
    const Branch branch = unfinished_.back();
    unfinished_.pop_back();
    tree.nodes[branch.node].self = advance(branch, growth);
    cursors_.resize(branch.first);
    branch_out(tree, branch.node, growth);
  }
}

/// Moves a branch's cursors one frame on. Returns the weight of the stacks that end instead.
Weight TreeGrower::advance(const Branch& branch, const Growth& growth) {
  const PathTree& paths = growth.paths;
  const std::span<const Cursor> cursors = std::span(cursors_).subspan(branch.first, branch.count);
  Weight ended;
  if (growth.direction == Direction::to_callers) {
    const IdVector<PathId, PathId>& parents = paths.parents();
    for (const Cursor& cursor : cursors) {
      const PathId caller = parents[cursor.path];
      if (parents[caller] == PathId::none) {
        ended += cursor.weight;
      } else {
        reach(caller, cursor.weight, growth);
      }
    }
    return ended;
  }
  for (size_t index = 0; index < cursors.size(); ++index) {
    if (index + cursors_ahead < cursors.size()) prefetch_line(&paths[cursors[index + cursors_ahead].path]);
    const Cursor& cursor = cursors[index];
    if (paths.is_leaf(cursor.path)) {
      ended += cursor.weight;
    } else if (paths.has_one_child(cursor.path)) {
      reach(PathTree::after(cursor.path), cursor.weight, growth);
    } else {
      paths.for_each_child(cursor.path, [&](PathId id) { reach(id, paths.total(id), growth); });
    }
  }
  return ended;
}

/// Lists the branches that are not pruned, in their final order.
void TreeGrower::choose_branches(const Growth& growth) {
  chosen_.clear();
  for (uint32_t index = 0; index < branches_.size(); ++index) {
    branch_of_[raw(branches_[index].frame)] = no_branch;
    if (share(branches_[index].weight, growth.pruning.whole) >= growth.pruning.least_share) chosen_.push_back(index);
  }
  if (chosen_.size() < 2) return;
  std::sort(chosen_.begin(), chosen_.end(), [&](uint32_t left_index, uint32_t right_index) {
    const Branch& left = branches_[left_index];
    const Branch& right = branches_[right_index];
    if (growth.order == ChildOrder::heaviest_first && left.weight != right.weight) {
      return heavier(left.weight, right.weight);
    }
    return std::tie(profile_.functions[function_of(left.frame)].name, left.frame) <
           std::tie(profile_.functions[function_of(right.frame)].name, right.frame);
  });
}

/// Makes `parent`'s children from the level under way, and hands each its cursors.
void TreeGrower::branch_out(CallTree& tree, NodeId parent, const Growth& growth) {
  if (moved_.empty()) return;
  choose_branches(growth);
  tree.nodes[parent].first_child = NodeId{static_cast<uint32_t>(tree.nodes.size())};
  tree.nodes[parent].child_count = static_cast<uint32_t>(chosen_.size());

  auto end = static_cast<uint32_t>(cursors_.size());
  for (const uint32_t index : chosen_) {
    Branch& branch = branches_[index];
    branch.node = tree.nodes.add({.total = branch.weight,
                                  .function = function_of(branch.frame),
                                  .parent = parent,
                                  .inlined = is_inlined(branch.frame)});
    branch.first = std::exchange(end, end + branch.count);
    unfinished_.push_back(branch);
  }

  cursors_.resize(end);
  if (!chosen_.empty()) {
    for (const Cursor& cursor : moved_) {
      Branch& branch = branches_[cursor.branch];
      if (branch.node != NodeId::root) cursors_[branch.first++] = cursor;
    }
  }
  moved_.clear();
  branches_.clear();
}

}  // namespace scorch::analysis
