#include "analysis/path_tree.h"

#include <numeric>

#include "base/hash_map.h"
#include "base/trie.h"

namespace scorch::analysis {
namespace {

/// The ids that it returns are its own: `finish` lays the nodes out anew.
class PathTreeBuilder {
 public:
  PathTreeBuilder(size_t expected_nodes, size_t expected_weights) {
    trie_.reserve(expected_nodes);
    weights_.reserve(expected_weights);
  }

  PathId add_root() { return roots_.emplace_back(trie_.add_root()); }
  void add_empty_root() { roots_.push_back(PathId::none); }
  void add_weight(PathId id, const Weight& weight) { weights_.emplace_back(id, weight); }

  PathId child(PathId parent, Step step) { return trie_.child(parent, step); }

  PathId descend(PathId id, std::span<const Step> steps) {
    for (const Step step : steps) {
      id = child(id, step);
    }
    return id;
  }

  PathTree finish() && {
    trie_.seal();
    const std::vector<Span> spans = depth_first_spans();
    const auto placed = [&](PathId id) { return id == PathId::none ? id : PathId{spans[raw(id)].first}; };

    PathTree tree;
    tree.nodes.resize(trie_.nodes().size());
    for (const PathId id : trie_.nodes().ids()) {
      tree.nodes[placed(id)] = {trie_.nodes()[id].label, placed(trie_.nodes()[id].parent), PathId{spans[raw(id)].end}};
    }
    for (const auto& [id, weight] : weights_) {
      tree.nodes[placed(id)].self += weight;
    }
    for (auto index = static_cast<uint32_t>(tree.nodes.size()); index-- > 0;) {
      PathNode& node = tree.nodes[PathId{index}];
      node.total += node.self;
      if (node.parent != PathId::none) tree.nodes[node.parent].total += node.total;
    }
    for (const PathId root : roots_) {
      tree.roots.push_back(placed(root));
    }
    return tree;
  }

 private:
  /// Where a node and all below it will lie.
  struct Span {
    uint32_t first = 0;
    uint32_t end = 1;
  };

  /// Two passes in order of id, whose cache misses overlap where those of a walk would wait for each other.
  std::vector<Span> depth_first_spans() const {
    // First, `end` is a subtree's size.
    std::vector<Span> spans(trie_.nodes().size());
    for (auto index = static_cast<uint32_t>(trie_.nodes().size()); index-- > 0;) {
      const PathId parent = trie_.nodes()[PathId{index}].parent;
      if (parent != PathId::none) spans[raw(parent)].end += spans[index].end;
    }
    // Then it is where the node's next child goes, which after the last child is the subtree's end.
    uint32_t next_root = 0;
    for (const PathId id : trie_.nodes().ids()) {
      const PathId parent = trie_.nodes()[id].parent;
      uint32_t& next = parent == PathId::none ? next_root : spans[raw(parent)].end;
      const uint32_t size = spans[raw(id)].end;
      spans[raw(id)] = {next, next + 1};
      next += size;
    }
    return spans;
  }

  Trie<PathId, Step> trie_;
  std::vector<PathId> roots_;
  std::vector<std::pair<PathId, Weight>> weights_;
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
  PathTreeBuilder builder(profile.stacks.size() + order.size() + ends.size(), order.size());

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
  PathTreeBuilder builder(leaves.size(), leaves.size());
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
