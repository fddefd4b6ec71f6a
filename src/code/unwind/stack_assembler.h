#pragma once

#include <vector>

#include "code/unwind/call_chain.h"
#include "code/unwind/unwinder.h"
#include "perf/records/sample.h"

namespace scorch::unwind {

/// Joins the parts of a sample's stack into one call chain, for live and recorded samples alike. The kernel's frames
/// come first. The user's come from unwinding a copy of the stack, from the hardware's record of calls (LBR), from a
/// deferred record, or from the kernel's own walk, whichever of these the sample has first. The kernel's walk
/// misses the caller of a function without a frame record, which is added where a link register holds it.
///
/// Each worker has its own, and all its samples must come from one Machine.
class StackAssembler {
 public:
  /// The most branches that any Intel processor remembers.
  static constexpr size_t default_branch_capacity = 32;

  StackAssembler(RuleLibrary& rules, Architecture architecture, size_t branch_capacity = default_branch_capacity)
      : unwinder_(rules, architecture), branch_capacity_(branch_capacity) {}

  /// `deferred` is the user part of a deferred chain, and is empty if that never came. `copied` is BPF's copy.
  /// `locator` has the sample's thread selected. The result points into the sample or into this object, and is valid
  /// until the next call.
  CallChain assemble(const perf_event_attr& attr, const records::Sample& sample, Words deferred,
                     process::Locator& locator, OtherStacks copied = {});

 private:
  CallChain with_leaf_caller(CallChain walked, const records::SampledRegisters& registers, process::Locator& locator);
  void start_with_kernel_part(Words chain);
  records::StackEnd append_branch_calls(const records::Sample& sample);
  records::StackEnd append_deferred(const perf_event_attr& attr, Words deferred);

  Unwinder unwinder_;
  size_t branch_capacity_;
  std::vector<uint64_t> chain_;
};

}  // namespace scorch::unwind
