#pragma once

#include <span>

#include "base/trie.h"
#include "model/profile/profile.h"

namespace scorch::profile {

/// Interns stacks: makes `Profile::stacks` in which no chain stands twice.
class StackSet : public Trie<StackId, LocationId, StackNode> {
 public:
  StackId add(LocationId location, StackId caller) { return child(caller, location); }

  /// `chain` is innermost first. An empty one gives none.
  StackId add_chain(std::span<const LocationId> chain) {
    StackId id = StackId::none;
    for (size_t index = chain.size(); index-- > 0;) {
      id = add(chain[index], id);
    }
    return id;
  }

  StackNode operator[](StackId id) const { return nodes()[id]; }
};

}  // namespace scorch::profile
