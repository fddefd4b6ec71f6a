#pragma once

#include <vector>

#include "base/hash_map.h"
#include "model/profile/stack_set.h"
#include "sources/ingest/sample_resolver.h"

namespace scorch::ingest {

/// One worker's distinct chains of callers. A sample mostly shares its outer frames with the one before, and only the
/// frames that differ are looked up.
class StackTree {
 public:
  /// Without `keeps_stacks` it only gathers the addresses of frames.
  explicit StackTree(bool keeps_stacks) : keeps_stacks_(keeps_stacks) {}

  /// The callers of the instruction sampled at `level`. `resolver` has the sample selected.
  profile::StackId callers_of(const unwind::CallChain& chain, CpuLevel level, SampleResolver& resolver);

  /// For when addresses have come to mean something else.
  void forget_last_chain() { last_chain_.clear(); }

  /// Adds an address that needs a name although no stack holds it.
  profile::LocationId intern(CodeAddress address);

  /// The stack that has `address` as its innermost frame, and `caller` as the rest.
  profile::StackId child_of(profile::StackId caller, CodeAddress address);
  profile::StackId caller_of(profile::StackId stack) const { return stacks_[stack].caller; }
  CodeAddress address_of(profile::StackId stack) const { return addresses_[raw(stacks_[stack].location)]; }

  struct Contents {
    /// The nodes' locations index this.
    std::vector<CodeAddress> addresses;
    IdVector<profile::StackId, profile::StackNode> nodes;
  };
  Contents take() &&;

 private:
  /// A word of the last chain, and the stack from it outwards.
  struct Step {
    uint64_t word;
    profile::StackId stack;
    unwind::ChainCursor cursor;
  };

  bool keeps_stacks_;
  std::vector<CodeAddress> addresses_;
  HashMap<CodeAddress, profile::LocationId> locations_;
  profile::StackSet stacks_;
  /// Outermost first.
  std::vector<Step> last_chain_;
  bool last_was_truncated_ = false;
};

/// Addresses that no mapping covers all get the one name "[unknown]", so there is no use in telling them apart.
inline CodeAddress without_unknown_offset(CodeAddress address) {
  return address.module == ModuleId::unknown ? CodeAddress() : address;
}

}  // namespace scorch::ingest
