#include "code/unwind/stack_assembler.h"

namespace scorch::unwind {

using records::StackEnd;

CallChain StackAssembler::assemble(const perf_event_attr& attr, const records::Sample& sample, Words deferred,
                                   process::Locator& locator, OtherStacks copied) {
  StackEnd end = StackEnd::root;
  if (has_raw_stacks(attr) && sample.user_registers.abi != 0) {
    start_with_kernel_part(sample.callchain);
    // The kernel's own user frames, if it was asked for any, follow the marker and the sampled instruction.
    if (const size_t first_caller = chain_.size() + 1; first_caller < sample.callchain.size() && !defers_chains(attr)) {
      copied.frame_pointer_callers = Words(sample.callchain.bytes().subspan(first_caller * sizeof(uint64_t)));
      copied.reached_depth_limit = end_of(attr, sample.callchain) == StackEnd::depth_limit;
    }
    end = unwinder_.unwind(sample.user_registers, sample.user_stack, locator, chain_, copied);
  } else if (has_branch_call_stacks(attr) && !sample.branches.empty()) {
    start_with_kernel_part(sample.callchain);
    end = append_branch_calls(sample);
  } else if (deferred_cookie(sample.callchain)) {
    start_with_kernel_part(sample.callchain);
    end = append_deferred(attr, deferred);
  } else if (sample.user_registers.abi != 0 && has_frame_pointer_stacks(attr)) {
    return with_leaf_caller({sample.callchain, end_of(attr, sample.callchain)}, sample.user_registers, locator);
  } else {
    return {sample.callchain, end_of(attr, sample.callchain)};
  }
  return {Words(std::span<const uint64_t>(chain_)), end};
}

CallChain StackAssembler::with_leaf_caller(CallChain walked, const records::SampledRegisters& registers,
                                           process::Locator& locator) {
  const Words words = walked.words;
  size_t leaf = 1;
  while (leaf < words.size() && words[leaf - 1] != PERF_CONTEXT_USER) {
    ++leaf;
  }
  if (leaf >= words.size()) return walked;
  const std::optional<uint64_t> caller = unwinder_.leaf_caller(registers, RuntimeAddress{words[leaf]}, locator);
  // A table may tell of a frame record only some instructions after it was made.
  if (!caller || (leaf + 1 < words.size() && words[leaf + 1] == *caller)) return walked;

  chain_.clear();
  for (size_t index = 0; index < words.size(); ++index) {
    chain_.push_back(words[index]);
    if (index == leaf) chain_.push_back(*caller);
  }
  // Readers know a chain that the kernel cut by its length.
  if (walked.end == StackEnd::depth_limit) chain_.pop_back();
  return {Words(std::span<const uint64_t>(chain_)), walked.end};
}

void StackAssembler::start_with_kernel_part(Words chain) {
  chain_.clear();
  for (size_t index = 0; index < chain.size(); ++index) {
    if (chain[index] == PERF_CONTEXT_USER || chain[index] == deferred_chain_marker) break;
    chain_.push_back(chain[index]);
  }
  chain_.push_back(PERF_CONTEXT_USER);
}

StackEnd StackAssembler::append_branch_calls(const records::Sample& sample) {
  constexpr size_t words_per_branch = 3;
  // For a sample in the kernel, the target of the latest call is the best that is known of where the user's code was.
  chain_.push_back(sample.level == CpuLevel::user ? raw(sample.ip) : sample.branches[1]);
  chain_.push_back(marker_for(FrameKind::call));
  for (size_t index = 0; index < sample.branches.size(); index += words_per_branch) {
    chain_.push_back(sample.branches[index]);
  }
  // The hardware keeps the innermost calls only, so a full set of registers has probably lost some.
  return sample.branches.size() / words_per_branch < branch_capacity_ ? StackEnd::root : StackEnd::branch_stack_full;
}

StackEnd StackAssembler::append_deferred(const perf_event_attr& attr, Words deferred) {
  if (deferred.empty()) return StackEnd::deferred_part_missing;
  for (size_t index = deferred[0] == PERF_CONTEXT_USER ? 1 : 0; index < deferred.size(); ++index) {
    chain_.push_back(deferred[index]);
  }
  return end_of(attr, deferred);
}

}  // namespace scorch::unwind
