#include "model/analysis/tree_grower.h"

#include <algorithm>
#include <tuple>

namespace scorch::analysis {
namespace {

constexpr uint32_t no_branch = UINT32_MAX;

}  // namespace

TreeGrower::TreeGrower(const profile::Profile& profile)
    : profile_(profile), branch_of_(profile.functions.size() * 2, no_branch) {}

std::vector<TreeGrower::Cursor> TreeGrower::outermost_frames(const PathTree& paths, PathId root) {
  std::vector<Cursor> cursors;
  paths.for_each_child(root, [&](PathId id) { cursors.push_back({id, paths.nodes[id].total}); });
  return cursors;
}

void TreeGrower::grow(CallTree& tree, NodeId parent, std::span<const Cursor> starts, const Growth& growth) {
  moved_.assign(starts.begin(), starts.end());
  branch_out(tree, parent, growth);
  while (!unfinished_.empty()) {
    const Branch branch = unfinished_.back();
    unfinished_.pop_back();
    tree.nodes[branch.node].self = advance(branch, growth);
    cursors_.resize(branch.first);
    branch_out(tree, branch.node, growth);
  }
}

/// Moves a branch's cursors one frame on, into `moved_`. Returns the weight of the stacks that end instead.
Weight TreeGrower::advance(const Branch& branch, const Growth& growth) {
  const auto& nodes = growth.paths.nodes;
  Weight ended;
  moved_.clear();
  for (const Cursor& cursor : std::span(cursors_).subspan(branch.first, branch.count)) {
    const PathNode& node = nodes[cursor.path];
    if (growth.direction == Direction::to_callees) {
      ended += node.self;
      growth.paths.for_each_child(cursor.path, [&](PathId id) { moved_.push_back({id, nodes[id].total}); });
    } else if (nodes[node.parent].parent == PathId::none) {
      ended += cursor.weight;
    } else {
      moved_.push_back({node.parent, cursor.weight});
    }
  }
  return ended;
}

/// Sums `moved_` by frame into `branches_`, pruned and in their final order.
void TreeGrower::collect_branches(const Growth& growth) {
  branches_.clear();
  for (const Cursor& cursor : moved_) {
    const FrameKey frame = growth.paths.nodes[cursor.path].step.frame;
    uint32_t& index = branch_of_[raw(frame)];
    if (index == no_branch) {
      index = static_cast<uint32_t>(branches_.size());
      branches_.push_back({.frame = frame});
    }
    branches_[index].weight += cursor.weight;
    ++branches_[index].count;
  }
  for (const Branch& branch : branches_) {
    branch_of_[raw(branch.frame)] = no_branch;
  }

  if (const Pruning& pruning = growth.pruning; pruning.least_share > 0) {
    std::erase_if(branches_,
                  [&](const Branch& branch) { return share(branch.weight, pruning.whole) < pruning.least_share; });
  }
  if (branches_.size() < 2) return;
  std::sort(branches_.begin(), branches_.end(), [&](const Branch& left, const Branch& right) {
    if (growth.order == ChildOrder::heaviest_first && left.weight != right.weight) {
      return heavier(left.weight, right.weight);
    }
    return std::tie(profile_.functions[function_of(left.frame)].name, left.frame) <
           std::tie(profile_.functions[function_of(right.frame)].name, right.frame);
  });
}

/// Makes `parent`'s children from `moved_`, and hands each its cursors.
void TreeGrower::branch_out(CallTree& tree, NodeId parent, const Growth& growth) {
  if (moved_.empty()) return;
  collect_branches(growth);
  tree.nodes[parent].first_child = NodeId{static_cast<uint32_t>(tree.nodes.size())};
  tree.nodes[parent].child_count = static_cast<uint32_t>(branches_.size());

  auto end = static_cast<uint32_t>(cursors_.size());
  for (const Branch& branch : branches_) {
    const NodeId node = tree.nodes.add({.total = branch.weight,
                                        .function = function_of(branch.frame),
                                        .parent = parent,
                                        .inlined = is_inlined(branch.frame)});
    branch_of_[raw(branch.frame)] = static_cast<uint32_t>(unfinished_.size());
    unfinished_.push_back({.frame = branch.frame, .first = end, .node = node});
    end += branch.count;
  }

  cursors_.resize(end);
  for (const Cursor& cursor : moved_) {
    const uint32_t index = branch_of_[raw(growth.paths.nodes[cursor.path].step.frame)];
    if (index != no_branch) cursors_[unfinished_[index].first + unfinished_[index].count++] = cursor;
  }
  for (const Branch& branch : branches_) {
    branch_of_[raw(branch.frame)] = no_branch;
  }
}

}  // namespace scorch::analysis
