#pragma once

#include <span>

#include "base/trie.h"
#include "model/profile/profile.h"

namespace scorch::profile {

/// Interns stacks: makes `Profile::stacks` in which no chain stands twice.
class StackSet {
 public:
  StackId add(LocationId location, StackId caller) { return trie_.child(caller, location); }

  /// `chain` is innermost first. An empty one gives none.
  StackId add_chain(std::span<const LocationId> chain) {
    StackId id = StackId::none;
    for (size_t index = chain.size(); index-- > 0;) {
      id = add(chain[index], id);
    }
    return id;
  }

  StackNode operator[](StackId id) const { return {trie_.nodes()[id].label, trie_.nodes()[id].parent}; }

  IdVector<StackId, StackNode> take() && {
    // The hash table goes first, so that it and the copy are never in memory together.
    trie_.seal();
    IdVector<StackId, StackNode> nodes;
    nodes.reserve(trie_.nodes().size());
    for (const StackId id : trie_.nodes().ids()) {
      nodes.add((*this)[id]);
    }
    trie_ = {};
    return nodes;
  }

 private:
  Trie<StackId, LocationId> trie_;
};

}  // namespace scorch::profile
