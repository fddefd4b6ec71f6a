#pragma once

#include "base/hash_map.h"
#include "model/profile/profile.h"

namespace scorch::profile {

/// Makes `Profile::stacks` in which no chain stands twice.
class StackSet {
 public:
  StackId add(LocationId location, StackId caller) {
    const auto [place, is_new] = ids_.try_emplace(uint64_t{raw(caller)} << 32 | raw(location));
    if (is_new) place->second = nodes_.add({location, caller});
    return place->second;
  }

  /// `chain` is innermost first. An empty one gives none.
  StackId add_chain(std::span<const LocationId> chain) {
    StackId id = StackId::none;
    for (size_t index = chain.size(); index-- > 0;) {
      id = add(chain[index], id);
    }
    return id;
  }

  IdVector<StackId, StackNode> take() && { return std::move(nodes_); }

 private:
  HashMap<uint64_t, StackId> ids_;
  IdVector<StackId, StackNode> nodes_;
};

}  // namespace scorch::profile
