#include "sources/capture/stack_rewriter.h"

#include <algorithm>
#include <utility>

#include "sources/capture/bpf_plan.h"

namespace scorch::capture {

perf_event_attr with_unwound_stacks(perf_event_attr attr, Architecture architecture) {
  // Once the leaf's caller is in the chain, the link register has done its job. Other registers are the user's choice.
  if (unwind::has_frame_pointer_stacks(attr) && attr.sample_regs_user != 0 &&
      attr.sample_regs_user == unwind::link_register_bit(architecture) && !unwind::defers_chains(attr)) {
    attr.sample_type &= ~uint64_t{PERF_SAMPLE_REGS_USER};
    attr.sample_regs_user = 0;
  }
  if (!unwind::has_raw_stacks(attr)) return attr;
  attr.sample_type =
      (attr.sample_type & ~uint64_t{PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER}) | PERF_SAMPLE_CALLCHAIN;
  attr.sample_regs_user = 0;
  attr.sample_stack_user = 0;
  attr.exclude_callchain_user = 0;
  // Tells readers that a chain is whole unless it is marked.
  attr.sample_max_stack = unwind::unwound_max_stack;
  return attr;
}

records::StackEnd StackRewriter::rewrite(const perf_event_attr& attr, records::Sample& sample, Words deferred,
                                         const unwind::OtherStacks& copied) {
  locator_.select(sample.pid, sample.tid, sample.time);
  // Where BPF copies the stack, the kernel has still copied one word. See `call_perf_event_open`.
  if (has_stacks_in_pieces(attr) && sample.user_stack.size() == sizeof(uint64_t)) sample.user_stack = {};
  // Branch records stay in the sample, so a stack that is made of them is left to whoever reads it.
  const Words branches = std::exchange(sample.branches, {});
  auto [words, end] = assembler_.assemble(attr, sample, deferred, locator_, copied);
  sample.branches = branches;

  chain_.clear();
  // perf shows only the chain of a sample that has one, so an unwound chain must start at the sampled instruction.
  const bool lacks_kernel_part = sample.level == CpuLevel::kernel && (words.empty() || words[0] == PERF_CONTEXT_USER);
  if (lacks_kernel_part && unwind::has_raw_stacks(attr)) chain_ = {PERF_CONTEXT_KERNEL, raw(sample.ip)};
  for (size_t index = 0; index < words.size(); ++index) {
    chain_.push_back(words[index]);
  }

  const auto user_part = std::ranges::find(chain_, PERF_CONTEXT_USER);
  if (is_in_first_exec(sample, {user_part, chain_.end()})) {
    chain_.erase(user_part, chain_.end());
    end = records::StackEnd::root;
  }
  records::mark_end(chain_, end);
  sample.callchain = Words(std::span<const uint64_t>(chain_));
  return end;
}

/// `user_part` is empty or starts with its marker.
bool StackRewriter::is_in_first_exec(const records::Sample& sample, std::span<const uint64_t> user_part) {
  if (sample.pid != entering_pid_) return false;
  const bool in_own_code =
      user_part.size() > 1 && locator_.user_mapping(RuntimeAddress{user_part[1]}).module != ModuleId::unknown;
  if (in_own_code || sample.level != CpuLevel::kernel) entering_pid_.reset();
  return entering_pid_.has_value();
}

}  // namespace scorch::capture
