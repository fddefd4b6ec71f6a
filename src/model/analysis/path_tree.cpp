#include "model/analysis/path_tree.h"

#include <numeric>

#include "base/hash_map.h"

namespace scorch::analysis {
namespace {

/// Where a node and all below it will lie.
struct PathSpan {
  uint32_t first = 0;
  uint32_t end = 0;
};

/// Visits the nodes in order of id. Their cache misses are then independent and overlap; walking down the tree would
/// wait for each.
IdVector<PathId, PathSpan> depth_first_spans(const PathTrie& paths) {
  const IdVector<PathId, uint32_t> sizes = subtree_sizes(paths);
  // `end` is where the node's next child goes, which after the last child is the subtree's end.
  IdVector<PathId, PathSpan> spans;
  spans.resize(sizes.size());
  uint32_t next_root = 0;
  for (const PathId id : sizes.ids()) {
    const PathId parent = paths.nodes()[id].parent;
    uint32_t& next = parent == PathId::none ? next_root : spans[parent].end;
    spans[id] = {next, next + 1};
    next += sizes[id];
  }
  return spans;
}

PathId descend(PathTrie& paths, PathId id, std::span<const Step> steps) {
  for (const Step step : steps) {
    id = paths.child(id, step);
  }
  return id;
}

/// The indices of the selected entries, group after group. `ends` gets where each group stops.
std::vector<uint32_t> entries_by_group(const SampleGroups& groups, std::vector<uint32_t>& ends) {
  ends.assign(groups.values.size(), 0);
  for (const uint32_t group : groups.of_entry) {
    if (group != SampleGroups::unselected) ++ends[group];
  }
  std::vector<uint32_t> order(std::accumulate(ends.begin(), ends.end(), size_t{0}));
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), uint32_t{0});
  for (uint32_t index = 0; index < groups.of_entry.size(); ++index) {
    if (groups.of_entry[index] != SampleGroups::unselected) order[ends[groups.of_entry[index]]++] = index;
  }
  return order;
}

}  // namespace

LocationSteps::LocationSteps(const profile::Profile& profile, const FunctionClasses& functions, Inlines inlines,
                             const CodeGroups* code) {
  starts_.reserve(profile.locations.size() + 1);
  steps_.reserve(profile.frames.size());
  for (const profile::LocationId id : profile.locations.ids()) {
    starts_.push_back(static_cast<uint32_t>(steps_.size()));
    const std::span<const profile::Frame> frames = profile.frames_at(id);
    for (auto index = static_cast<uint32_t>(frames.size()); index-- > 0;) {
      const bool inlined = index + 1 < frames.size();
      if (inlined && inlines == Inlines::dropped) break;
      steps_.push_back({frame_key(functions[frames[index].function], inlined && inlines == Inlines::marked),
                        code != nullptr ? code->of(id, index) : 0});
    }
  }
  starts_.push_back(static_cast<uint32_t>(steps_.size()));
}

CollapsedStacks collapse_stacks(const profile::Profile& profile, const SampleGroups& groups,
                                const LocationSteps& steps) {
  std::vector<uint32_t> ends;
  const std::vector<uint32_t> order = entries_by_group(groups, ends);
  CollapsedStacks stacks;
  stacks.paths.reserve(profile.stacks.size() + order.size() + ends.size());
  stacks.weights.reserve(order.size());

  // Where each stack node led when it was last followed. Ids only grow, so one at or below the current root is left
  // over from an earlier group, and each stack node is followed once per group.
  IdVector<profile::StackId, PathId> reached;
  reached.resize(profile.stacks.size(), PathId{0});
  std::vector<profile::StackId> pending;

  uint32_t position = 0;
  for (const uint32_t end : ends) {
    if (position == end) {
      stacks.roots.push_back(PathId::none);
      continue;
    }
    const PathId root = stacks.roots.emplace_back(stacks.paths.add_root());
    for (; position < end; ++position) {
      const profile::Entry& entry = profile.entries[order[position]];
      profile::StackId stack = entry.callers;
      for (; stack != profile::StackId::none && reached[stack] <= root; stack = profile.stacks[stack].caller) {
        pending.push_back(stack);
      }
      PathId path = stack == profile::StackId::none ? root : reached[stack];
      for (; !pending.empty(); pending.pop_back()) {
        path = descend(stacks.paths, path, steps[profile.stacks[pending.back()].location]);
        reached[pending.back()] = path;
      }
      stacks.weights.push_back({descend(stacks.paths, path, steps[entry.leaf]), entry.weight});
    }
  }
  stacks.paths.seal();
  return stacks;
}

IdVector<PathId, uint32_t> subtree_sizes(const PathTrie& paths) {
  IdVector<PathId, uint32_t> sizes;
  sizes.resize(paths.nodes().size(), 1);
  for (auto index = static_cast<uint32_t>(sizes.size()); index-- > 0;) {
    const PathId parent = paths.nodes()[PathId{index}].parent;
    if (parent != PathId::none) sizes[parent] += sizes[PathId{index}];
  }
  return sizes;
}

PathTree lay_out(const CollapsedStacks& stacks) {
  const IdVector<PathId, PathSpan> spans = depth_first_spans(stacks.paths);
  const auto placed = [&](PathId id) { return id == PathId::none ? id : PathId{spans[id].first}; };

  PathTree tree;
  tree.nodes.resize(spans.size());
  for (const PathId id : spans.ids()) {
    const PathTrie::Node& node = stacks.paths.nodes()[id];
    tree.nodes[placed(id)] = {node.label, placed(node.parent), PathId{spans[id].end}};
  }
  for (const auto& [id, weight] : stacks.weights) {
    tree.nodes[placed(id)].self += weight;
  }
  for (auto index = static_cast<uint32_t>(tree.nodes.size()); index-- > 0;) {
    PathNode& node = tree.nodes[PathId{index}];
    node.total += node.self;
    if (node.parent != PathId::none) tree.nodes[node.parent].total += node.total;
  }
  for (const PathId root : stacks.roots) {
    tree.roots.push_back(placed(root));
  }
  return tree;
}

PathTree paths_to(const PathTree& tree, std::span<const PathId> leaves) {
  CollapsedStacks stacks;
  const PathId root = stacks.roots.emplace_back(stacks.paths.add_root());
  HashMap<PathId, PathId> copies;
  std::vector<PathId> pending;
  for (const PathId leaf : leaves) {
    PathId copy = root;
    for (PathId id = leaf; tree.nodes[id].parent != PathId::none; id = tree.nodes[id].parent) {
      if (const auto found = copies.find(id); found != copies.end()) {
        copy = found->second;
        break;
      }
      pending.push_back(id);
    }
    for (; !pending.empty(); pending.pop_back()) {
      copy = stacks.paths.child(copy, tree.nodes[pending.back()].step);
      copies.emplace(pending.back(), copy);
    }
    stacks.weights.push_back({copy, tree.nodes[leaf].self});
  }
  return lay_out(stacks);
}

}  // namespace scorch::analysis
