#include "model/analysis/call_tree.h"

#include <algorithm>

#include "model/analysis/tree_grower.h"

namespace scorch::analysis {
namespace {

Keys thread_keys(CallTreeOptions::Threads threads) {
  if (threads == CallTreeOptions::Threads::merged) return {};
  if (threads == CallTreeOptions::Threads::by_comm) return {Key::named("comm")};
  return {Key::named("comm"), Key::named("pid"), Key::named("tid")};
}

LocationSteps steps_for(const profile::Profile& profile, const CallTreeOptions& options) {
  auto inlines = options.merge_names ? LocationSteps::Inlines::unmarked : LocationSteps::Inlines::marked;
  if (!options.inlines) inlines = LocationSteps::Inlines::dropped;
  return {profile, classify_functions(profile, options.merge_names), inlines, nullptr};
}

std::vector<TreeGrower::Cursor> innermost_frames(const PathTree& paths, PathId root) {
  std::vector<TreeGrower::Cursor> cursors;
  const auto enter = [&](PathId id) {
    if (paths.nodes[id].self != Weight{}) cursors.push_back({id, paths.nodes[id].self});
  };
  paths.walk(root, enter, [](PathId) {});
  return cursors;
}

/// The groups that become nodes, in their order.
std::vector<uint32_t> shown_groups(const PathTree& paths, const TreeGrower::Growth& growth) {
  const auto weight = [&](uint32_t group) { return paths.nodes[paths.roots[group]].total; };
  std::vector<uint32_t> shown;
  for (uint32_t group = 0; group < paths.roots.size(); ++group) {
    if (paths.roots[group] == PathId::none) continue;
    if (share(weight(group), growth.pruning.whole) >= growth.pruning.least_share) shown.push_back(group);
  }
  if (growth.order == ChildOrder::heaviest_first) {
    std::stable_sort(shown.begin(), shown.end(),
                     [&](uint32_t left, uint32_t right) { return heavier(weight(left), weight(right)); });
  }
  return shown;
}

}  // namespace

CallTree build_call_tree(const profile::Profile& profile, const CallTreeOptions& options) {
  const SampleGroups groups = group_samples(profile, options.selection, thread_keys(options.threads));
  const PathTree paths = lay_out(collapse_stacks(profile, groups, steps_for(profile, options)));

  CallNode root{.kind = CallNode::Kind::root};
  for (const PathId id : paths.roots) {
    if (id != PathId::none) root.total += paths.nodes[id].total;
  }
  TreeGrower::Growth growth{paths,
                            options.inverted ? TreeGrower::Direction::to_callers : TreeGrower::Direction::to_callees,
                            options.order, options.pruning};
  if (growth.pruning.whole == Weight{}) growth.pruning.whole = root.total;
  const std::vector<uint32_t> shown = shown_groups(paths, growth);

  CallTree tree;
  tree.nodes.reserve(paths.nodes.size() + 1);
  const bool has_threads = options.threads != CallTreeOptions::Threads::merged;
  if (has_threads) {
    root.first_child = NodeId{1};
    root.child_count = static_cast<uint32_t>(shown.size());
  }
  tree.nodes.add(root);
  for (uint32_t index = 0; index < root.child_count; ++index) {
    tree.nodes.add({.total = paths.nodes[paths.roots[shown[index]]].total,
                    .thread = groups.values[shown[index]].thread,
                    .kind = CallNode::Kind::thread});
  }

  TreeGrower grower(profile);
  for (uint32_t index = 0; index < shown.size(); ++index) {
    const PathId top = paths.roots[shown[index]];
    grower.grow(tree, has_threads ? root.child(index) : NodeId::root,
                options.inverted ? innermost_frames(paths, top) : TreeGrower::outermost_frames(paths, top), growth);
  }
  return tree;
}

std::string_view node_name(const profile::Profile& profile, const CallNode& node) {
  if (node.kind == CallNode::Kind::root) return "all";
  return node.kind == CallNode::Kind::thread ? profile.threads[node.thread].comm
                                             : profile.functions[node.function].name;
}

}  // namespace scorch::analysis
