// Call trees at the level of functions: of a whole profile here, and of one row in breakdown.h.
#pragma once

#include <vector>

#include "model/analysis/selection.h"

namespace scorch::analysis {

enum class NodeId : uint32_t { root = 0 };

struct CallNode {
  enum class Kind : uint8_t { root, thread, function };

  /// Of the stacks that end here: the function's own cost top-down, the outermost frame in an inverted tree.
  Weight self;
  /// It exceeds `self` plus the children's totals by what a threshold left out.
  Weight total;
  profile::FunctionId function{};
  /// For `Kind::thread`: the first of the threads that it stands for.
  profile::ThreadId thread{};
  NodeId parent = NodeId::root;
  /// Children have consecutive ids, above their parent's.
  NodeId first_child = NodeId::root;
  uint32_t child_count = 0;
  Kind kind = Kind::function;
  bool inlined = false;

  NodeId child(uint32_t index) const { return NodeId{raw(first_child) + index}; }
};

/// Its ids and its order follow from content alone.
struct CallTree {
  /// Starts with the root.
  IdVector<NodeId, CallNode> nodes;

  const CallNode& root() const { return nodes[NodeId::root]; }

  /// Calls `visit(NodeId, depth)` for all but the root, each node before its children. The root's have depth 0.
  template <class Visit>
  void walk(Visit&& visit) const {
    if (root().child_count == 0) return;
    uint32_t depth = 0;
    for (NodeId id = root().first_child;;) {
      visit(id, depth);
      if (nodes[id].child_count > 0) {
        id = nodes[id].first_child;
        ++depth;
        continue;
      }
      for (; is_last_child(id); --depth) {
        id = nodes[id].parent;
        if (id == NodeId::root) return;
      }
      id = NodeId{raw(id) + 1};
    }
  }

  bool is_last_child(NodeId id) const {
    const CallNode& parent = nodes[nodes[id].parent];
    return id == parent.child(parent.child_count - 1);
  }
};

enum class ChildOrder : uint8_t { by_name, heaviest_first };

struct Pruning {
  /// Leaves out nodes below this share of `whole`, or of the tree's own total if that is empty. From 0 to 1.
  double least_share = 0;
  Weight whole;
};

struct CallTreeOptions {
  enum class Threads : uint8_t { merged, by_comm, apart };

  Selection selection;
  /// Unless merged, the root's children are threads.
  Threads threads = Threads::merged;
  /// From the sampled function out to its callers.
  bool inverted = false;
  /// Whether the inlined frames that the profile has become nodes.
  bool inlines = true;
  /// Frames of one name are one node, whatever their binary and whether inlined or not.
  bool merge_names = false;
  ChildOrder order = ChildOrder::by_name;
  Pruning pruning;
};

CallTree build_call_tree(const profile::Profile& profile, const CallTreeOptions& options);

/// The function's name or the thread's comm, not yet printable.
std::string_view node_name(const profile::Profile& profile, const CallNode& node);

}  // namespace scorch::analysis
