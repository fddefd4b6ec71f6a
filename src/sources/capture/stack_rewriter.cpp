#include "sources/capture/stack_rewriter.h"

#include "sources/ingest/call_chain.h"

namespace scorch::capture {

perf_event_attr with_unwound_stacks(perf_event_attr attr) {
  if (!ingest::has_raw_stacks(attr)) return attr;
  attr.sample_type =
      (attr.sample_type & ~uint64_t{PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER}) | PERF_SAMPLE_CALLCHAIN;
  attr.sample_regs_user = 0;
  attr.sample_stack_user = 0;
  attr.exclude_callchain_user = 0;
  // Tells readers that a chain is whole unless it is marked.
  attr.sample_max_stack = ingest::unwound_max_stack;
  return attr;
}

bool StackRewriter::rewrite(records::Sample& sample) {
  chain_.clear();
  for (size_t index = 0; index < sample.callchain.size() && sample.callchain[index] != PERF_CONTEXT_USER; ++index) {
    chain_.push_back(sample.callchain[index]);
  }
  if (chain_.empty() && sample.level == CpuLevel::kernel) chain_ = {PERF_CONTEXT_KERNEL, raw(sample.ip)};
  const size_t kernel_size = chain_.size();
  chain_.push_back(PERF_CONTEXT_USER);

  locator_.select(sample.pid, sample.tid, sample.time);
  bool whole = unwinder_.unwind(sample.user_registers, sample.user_stack, locator_, chain_) == unwind::Ending::root;
  const std::span<const uint64_t> user_frames = std::span(chain_).subspan(kernel_size + 1);
  if (is_entering(sample, user_frames) || (whole && user_frames.empty())) {
    chain_.resize(kernel_size);
    whole = true;
  }
  if (!whole) chain_.push_back(records::truncated_chain_marker);

  sample.callchain = Words(std::span<const uint64_t>(chain_));
  return whole;
}

bool StackRewriter::is_entering(const records::Sample& sample, std::span<const uint64_t> user_frames) {
  if (sample.pid != entering_pid_) return false;
  const bool in_own_code =
      !user_frames.empty() && locator_.user_mapping(RuntimeAddress{user_frames[0]}).module != ModuleId::unknown;
  if (in_own_code || sample.level != CpuLevel::kernel) entering_pid_.reset();
  return entering_pid_.has_value();
}

}  // namespace scorch::capture
