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

std::vector<PathId> innermost_frames(const PathTree& paths, PathId root) {
  std::vector<PathId> leaves;
  for (PathId id = PathTree::after(root); id != paths[root].end; id = PathTree::after(id)) {
    if (paths.is_leaf(id) && paths.total(id) != Weight{}) leaves.push_back(id);
  }
  return leaves;
}

/// The groups that become nodes, in their order.
std::vector<uint32_t> shown_groups(const PathTree& paths, const TreeGrower::Growth& growth) {
  const auto weight = [&](uint32_t group) { return paths.total(paths.roots()[group]); };
  std::vector<uint32_t> shown;
  for (uint32_t group = 0; group < paths.roots().size(); ++group) {
    if (paths.roots()[group] == PathId::none) continue;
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
  WorkerPool pool(profile.worker_count);
  const PathTree paths(profile, groups, steps_for(profile, options), pool);

  CallNode root{.kind = CallNode::Kind::root};
  for (const PathId id : paths.roots()) {
    if (id != PathId::none) root.total += paths.total(id);
  }
  TreeGrower::Growth growth{paths,
                            options.inverted ? TreeGrower::Direction::to_callers : TreeGrower::Direction::to_callees,
                            options.order, options.pruning};
  if (growth.pruning.whole == Weight{}) growth.pruning.whole = root.total;
  const std::vector<uint32_t> shown = shown_groups(paths, growth);

  CallTree tree;
  if (growth.pruning.least_share == 0) tree.nodes.reserve(paths.size() + 1);
  const bool has_threads = options.threads != CallTreeOptions::Threads::merged;
  if (has_threads) {
    root.first_child = NodeId{1};
    root.child_count = static_cast<uint32_t>(shown.size());
  }
  tree.nodes.add(root);
  for (uint32_t index = 0; index < root.child_count; ++index) {
    tree.nodes.add({.total = paths.total(paths.roots()[shown[index]]),
                    .thread = groups.values[shown[index]].thread,
                    .kind = CallNode::Kind::thread});
  }

  TreeGrower grower(profile);
  for (uint32_t index = 0; index < shown.size(); ++index) {
    const PathId top = paths.roots()[shown[index]];
    grower.grow(tree, has_threads ? root.child(index) : NodeId::root,
                options.inverted ? innermost_frames(paths, top) : TreeGrower::outermost_frames(paths, {&top, 1}),
                growth);
  }
  return tree;
}

std::string_view node_name(const profile::Profile& profile, const CallNode& node) {
  if (node.kind == CallNode::Kind::root) return "all";
  return node.kind == CallNode::Kind::thread ? profile.threads[node.thread].comm
                                             : profile.functions[node.function].name;
}

}  // namespace scorch::analysis
