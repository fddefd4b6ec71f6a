#include "model/analysis/library_folding.h"

#include <algorithm>

#include "base/hash_map.h"

namespace scorch::analysis {
namespace {

/// A tree whose nodes come in any order, and merge where they have one parent and one frame.
class MergingTree {
 public:
  explicit MergingTree(const CallNode& root) {
    nodes_.add(root);
    children_.add({});
  }

  CallNode& operator[](NodeId id) { return nodes_[id]; }

  /// Adds `total` to the child of `parent` that has the frame of `like`.
  NodeId enter(NodeId parent, const CallNode& like, const Weight& total) {
    const auto [place, is_new] = known_.try_emplace({parent, like.function, like.inlined});
    if (is_new) {
      place->second = nodes_.add({.function = like.function, .inlined = like.inlined});
      children_.add({});
      children_[parent].push_back(place->second);
    }
    nodes_[place->second].total += total;
    return place->second;
  }

  CallTree heaviest_first() && {
    CallTree tree;
    tree.nodes.add(nodes_[NodeId::root]);
    std::vector<NodeId> origins{NodeId::root};
    for (uint32_t index = 0; index < origins.size(); ++index) {
      std::vector<NodeId>& children = children_[origins[index]];
      std::ranges::stable_sort(children, heavier, [&](NodeId id) { return nodes_[id].total; });
      tree.nodes[NodeId{index}].first_child = NodeId{static_cast<uint32_t>(origins.size())};
      tree.nodes[NodeId{index}].child_count = static_cast<uint32_t>(children.size());
      for (const NodeId child : children) {
        nodes_[child].parent = NodeId{index};
        tree.nodes.add(nodes_[child]);
        origins.push_back(child);
      }
    }
    return tree;
  }

 private:
  IdVector<NodeId, CallNode> nodes_;
  IdVector<NodeId, std::vector<NodeId>> children_;
  HashMap<std::tuple<NodeId, profile::FunctionId, bool>, NodeId> known_;
};

}  // namespace

CallTree fold_library_frames(const CallTree& tree, const CodeOwners& owners, bool to_callers) {
  const auto is_library = [&](NodeId id) {
    return id != NodeId::root && owners[tree.nodes[id].function] == Owner::library;
  };
  // On the way to the callers, it shows only at the next frame whether a library's frame was the outermost of its run.
  const auto is_undecided = [&](NodeId id) {
    return to_callers && is_library(id) && tree.nodes[id].parent != NodeId::root;
  };

  MergingTree folded(tree.root());
  IdVector<NodeId, NodeId> places;
  places.resize(tree.nodes.size());
  tree.walk([&](NodeId id, uint32_t /*depth*/) {
    const CallNode& node = tree.nodes[id];
    NodeId& place = places[id] = places[node.parent];
    if (is_undecided(id)) {
      if (node.self != Weight{}) folded[folded.enter(place, node, node.self)].self += node.self;
      return;
    }
    if (is_undecided(node.parent)) place = folded.enter(place, tree.nodes[node.parent], node.total);
    if (to_callers || !is_library(id) || !is_library(node.parent)) place = folded.enter(place, node, node.total);
    Weight own = node.self;
    if (!to_callers && is_library(id)) {
      // Its branches that were too small to keep are most likely the library's too.
      own = node.total;
      for (uint32_t index = 0; index < node.child_count; ++index) {
        own.samples -= tree.nodes[node.child(index)].total.samples;
        own.period -= tree.nodes[node.child(index)].total.period;
      }
    }
    folded[place].self += own;
  });
  return std::move(folded).heaviest_first();
}

}  // namespace scorch::analysis
