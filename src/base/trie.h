#pragma once

#include <cstdint>
#include <utility>

#include "base/hash_map.h"
#include "base/ids.h"

namespace scorch {

/// Numbers the distinct paths of a forest as they are followed. A node's id is above its parent's, and `Id::none` is
/// the parent of roots.
///
/// In call stacks most nodes have one child. So the first child is kept in its parent, where it is found without a
/// cache miss, and only later ones go through the hash table.
template <class Id, class Label>
class Trie {
 public:
  struct Node {
    Label label{};
    Id parent = Id::none;
    Id first_child = Id::none;
  };

  void reserve(size_t count) { nodes_.reserve(count); }
  const IdVector<Id, Node>& nodes() const { return nodes_; }

  /// Adds a root without a label. `child` never returns it.
  Id add_root() { return nodes_.add({}); }

  /// Adds a node without looking for an equal one. `child` does not find it either.
  Id append(Id parent, Label label) { return nodes_.add({label, parent}); }

  Id child(Id parent, Label label) {
    if (parent != Id::none) {
      const Id first = nodes_[parent].first_child;
      if (first == Id::none) {
        const Id added = nodes_.add({label, parent});
        return nodes_[parent].first_child = added;
      }
      if (nodes_[first].label == label) return first;
    }
    const auto [place, is_new] = later_children_.try_emplace({parent, label});
    if (is_new) place->second = nodes_.add({label, parent});
    return place->second;
  }

  /// Frees the hash table. `child` must not be called afterwards.
  void seal() { later_children_ = decltype(later_children_)(); }

 private:
  struct Edge {
    Id parent;
    Label label;
    bool operator==(const Edge&) const = default;
  };
  struct EdgeHash {
    size_t operator()(const Edge& edge) const {
      return boost::hash<Label>()(edge.label) * 0x9e3779b97f4a7c15 + raw(edge.parent);
    }
  };

  IdVector<Id, Node> nodes_;
  HashMap<Edge, Id, EdgeHash> later_children_;
};

}  // namespace scorch
