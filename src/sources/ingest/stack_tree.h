#pragma once

#include <vector>

#include "base/hash_map.h"
#include "base/uninitialized.h"
#include "model/profile/stack_set.h"
#include "sources/ingest/chain_batch.h"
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
  /// The same, but much quicker in a large tree: `callers` is set only by the next `finish_queue` or `callers_of`.
  /// Returns whether there are any.
  bool queue(const unwind::CallChain& chain, CpuLevel level, SampleResolver& resolver, profile::StackId& callers);
  void finish_queue() { batch_.finish(stacks_); }

  /// For when addresses have come to mean something else.
  void forget_last_chain();

  /// Adds an address that needs a name although no stack holds it.
  profile::LocationId intern(CodeAddress address);
  /// The same without looking for an equal one.
  profile::LocationId append(CodeAddress address) {
    addresses_.push_back(address);
    return static_cast<profile::LocationId>(addresses_.size() - 1);
  }
  void reserve_addresses(size_t more) { addresses_.reserve(addresses_.size() + more); }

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
  /// A word of the last chain.
  struct Step {
    uint64_t word;
    /// How many frames there are from it outwards.
    uint32_t frame_count;
    unwind::ChainCursor cursor;
  };
  /// What a word of a chain was last found to mean.
  struct RecentFrame {
    uint64_t word = 0;
    /// The epoch, and the cursor at the word.
    uint32_t setting = 0;
    profile::LocationId location{};
  };
  static constexpr unsigned recent_frame_bits = 14;

  profile::LocationId location_of(const Step& step, SampleResolver& resolver);

  bool keeps_stacks_;
  std::vector<CodeAddress> addresses_;
  HashMap<CodeAddress, profile::LocationId> locations_;
  profile::StackSet stacks_;
  ChainBatch batch_;
  /// Both are outermost first.
  UninitializedVector<Step> last_chain_;
  UninitializedVector<profile::LocationId> last_frames_;
  /// Counts the changes to what addresses mean. It is never 0.
  uint16_t epoch_ = 1;
  /// By a hash of the word. It is made at the first chain.
  std::vector<RecentFrame> recent_frames_;
  bool last_was_truncated_ = false;
};

/// Addresses that no mapping covers all get the one name "[unknown]", so there is no use in telling them apart.
inline CodeAddress without_unknown_offset(CodeAddress address) {
  return address.module == ModuleId::unknown ? CodeAddress() : address;
}

}  // namespace scorch::ingest
