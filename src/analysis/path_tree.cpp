#include "analysis/path_tree.h"

#include <numeric>

#include "base/hash_map.h"

namespace scorch::analysis {
namespace {

class PathTreeBuilder {
 public:
  explicit PathTreeBuilder(size_t expected_nodes) { tree_.nodes.reserve(expected_nodes); }

  PathId add_root() { return tree_.roots.emplace_back(tree_.nodes.add({})); }
  void add_empty_root() { tree_.roots.push_back(PathId::none); }
  void add_weight(PathId id, const Weight& weight) { tree_.nodes[id].self += weight; }

  /// Most nodes have one child, so the first is kept out of the hash table.
  PathId child(PathId parent, Step step) {
    const PathId first = tree_.nodes[parent].first_child;
    if (first == PathId::none) {
      const PathId added = tree_.nodes.add({.step = step, .parent = parent});
      return tree_.nodes[parent].first_child = added;
    }
    if (tree_.nodes[first].step == step) return first;

    const auto [place, is_new] = later_children_.try_emplace({parent, step});
    if (is_new) {
      place->second =
          tree_.nodes.add({.step = step, .parent = parent, .next_sibling = tree_.nodes[first].next_sibling});
      tree_.nodes[first].next_sibling = place->second;
    }
    return place->second;
  }

  PathId descend(PathId id, std::span<const Step> steps) {
    for (const Step step : steps) {
      id = child(id, step);
    }
    return id;
  }

  PathTree finish() && {
    for (auto index = static_cast<uint32_t>(tree_.nodes.size()); index-- > 0;) {
      PathNode& node = tree_.nodes[PathId{index}];
      node.total += node.self;
      if (node.parent != PathId::none) tree_.nodes[node.parent].total += node.total;
    }
    return std::move(tree_);
  }

 private:
  struct Edge {
    PathId parent;
    Step step;
    bool operator==(const Edge&) const = default;
  };
  struct EdgeHash {
    size_t operator()(const Edge& edge) const {
      return (uint64_t{raw(edge.parent)} << 32 | raw(edge.step.frame)) + edge.step.code * 0x9e3779b97f4a7c15;
    }
  };

  PathTree tree_;
  HashMap<Edge, PathId, EdgeHash> later_children_;
};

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

PathTree collapse_stacks(const profile::Profile& profile, const SampleGroups& groups, const LocationSteps& steps) {
  std::vector<uint32_t> ends;
  const std::vector<uint32_t> order = entries_by_group(groups, ends);
  PathTreeBuilder builder(profile.stacks.size() + order.size() + ends.size());

  // Where each stack node led when it was last followed. Ids only grow, so one at or below the current root is left
  // over from an earlier group, and each stack node is followed once per group.
  IdVector<profile::StackId, PathId> reached;
  reached.resize(profile.stacks.size(), PathId{0});
  std::vector<profile::StackId> pending;

  uint32_t position = 0;
  for (const uint32_t end : ends) {
    if (position == end) {
      builder.add_empty_root();
      continue;
    }
    const PathId root = builder.add_root();
    for (; position < end; ++position) {
      const profile::Entry& entry = profile.entries[order[position]];
      profile::StackId stack = entry.callers;
      for (; stack != profile::StackId::none && reached[stack] <= root; stack = profile.stacks[stack].caller) {
        pending.push_back(stack);
      }
      PathId path = stack == profile::StackId::none ? root : reached[stack];
      for (; !pending.empty(); pending.pop_back()) {
        path = builder.descend(path, steps[profile.stacks[pending.back()].location]);
        reached[pending.back()] = path;
      }
      builder.add_weight(builder.descend(path, steps[entry.leaf]), entry.weight);
    }
  }
  return std::move(builder).finish();
}

PathTree paths_to(const PathTree& tree, std::span<const PathId> leaves) {
  PathTreeBuilder builder(leaves.size());
  const PathId root = builder.add_root();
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
      copy = builder.child(copy, tree.nodes[pending.back()].step);
      copies.emplace(pending.back(), copy);
    }
    builder.add_weight(copy, tree.nodes[leaf].self);
  }
  return std::move(builder).finish();
}

}  // namespace scorch::analysis
