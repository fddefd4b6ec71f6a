#pragma once

#include <boost/container_hash/hash.hpp>
#include <cstdint>
#include <utility>

#include "base/hash_index.h"
#include "base/ids.h"

namespace scorch {

template <class Id, class Label>
struct TrieNode {
  Label label{};
  Id parent = Id::none;

  bool operator==(const TrieNode&) const = default;
};

/// Numbers the distinct paths of a forest as they are followed. A node's id is above its parent's, and `Id::none` is
/// the parent of roots. A `Node` is made of a label and a parent, in that order.
///
/// The new part of a path gets consecutive ids. So most nodes follow their parent directly, where they are found
/// without a cache miss, and only the first node of each new part goes into the hash table.
template <class Id, class Label, class Node = TrieNode<Id, Label>>
class Trie {
 public:
  void reserve(size_t count) { nodes_.reserve(count); }
  const IdVector<Id, Node>& nodes() const { return nodes_; }

  /// Adds a node without looking for an equal one. `child` may not find it either.
  Id append(Id parent, Label label) { return nodes_.add({label, parent}); }

  Id child(Id parent, Label label) {
    const Node wanted{label, parent};
    const auto fresh = static_cast<uint32_t>(nodes_.size());
    if (raw(after(parent)) == fresh) return nodes_.add(wanted);
    if (nodes_[after(parent)] == wanted) return after(parent);
    const auto matches = [&](uint32_t item) { return nodes_[Id{item}] == wanted; };
    const uint32_t found = index_.find_or_add(hash_of(parent, label), fresh, matches);
    return found == fresh ? nodes_.add(wanted) : Id{found};
  }

  // These take the lookup of `child` in steps, for a caller that follows many paths at once. The child is
  // `after(parent)`, or else nearly always the candidate, or else new.
  static Id after(Id parent) { return Id{raw(parent) + 1}; }
  bool is_child(Id id, Id parent, Label label) const {
    return raw(id) < nodes_.size() && nodes_[id] == Node{label, parent};
  }
  void prefetch_candidate(Id parent, Label label) const { index_.prefetch(hash_of(parent, label)); }
  Id candidate(Id parent, Label label) const {
    const uint32_t item = index_.candidate(hash_of(parent, label));
    return item < nodes_.size() ? Id{item} : Id::none;
  }

  IdVector<Id, Node> take() && {
    index_ = {};
    return std::move(nodes_);
  }

 private:
  static_assert(raw(Id::none) == HashIndex::absent);

  static uint32_t hash_of(Id parent, Label label) {
    return mixed_hash(boost::hash<Label>()(label) * 0xd6e8feb86659fd93 + raw(parent));
  }

  IdVector<Id, Node> nodes_;
  HashIndex index_;
};

}  // namespace scorch
