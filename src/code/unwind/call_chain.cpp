#include "code/unwind/call_chain.h"

namespace scorch::unwind {

using records::StackEnd;

bool defers_chains(const perf_event_attr& attr) {
  // Newer than the kernel headers that scorch builds with: bit 38 of the flags, which follow `read_format`.
  const auto flags =
      load_unaligned<uint64_t>(reinterpret_cast<const uint8_t*>(&attr.read_format) + sizeof attr.read_format);
  return (flags >> 38 & 1) != 0;
}

bool has_branch_call_stacks(const perf_event_attr& attr) {
  return (attr.sample_type & PERF_SAMPLE_BRANCH_STACK) != 0 &&
         (attr.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK) != 0;
}

bool has_raw_stacks(const perf_event_attr& attr) {
  constexpr uint64_t both = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  return (attr.sample_type & both) == both;
}

bool has_stacks(const perf_event_attr& attr) {
  return (attr.sample_type & PERF_SAMPLE_CALLCHAIN) != 0 || has_raw_stacks(attr) || has_branch_call_stacks(attr);
}

bool has_frame_pointer_stacks(const perf_event_attr& attr) {
  return (attr.sample_type & PERF_SAMPLE_CALLCHAIN) != 0 && attr.exclude_callchain_user == 0 && !has_raw_stacks(attr) &&
         !has_branch_call_stacks(attr) && attr.sample_max_stack != unwound_max_stack;
}

StackEnd end_of(const perf_event_attr& attr, Words chain) {
  if (attr.sample_max_stack == unwound_max_stack) return records::marked_end(chain);
  // `scorch pack` joins deferred chains, and marks those that are cut.
  if (defers_chains(attr)) {
    if (const StackEnd marked = records::marked_end(chain); marked != StackEnd::root) return marked;
  }

  const size_t limit = attr.sample_max_stack != 0 ? attr.sample_max_stack : PERF_MAX_STACK_DEPTH;
  if (chain.size() < limit) return StackEnd::root;
  size_t frames = 0;
  for (size_t index = 0; index < chain.size(); ++index) {
    frames += is_marker(chain[index]) ? 0 : 1;
  }
  return frames == limit ? StackEnd::depth_limit : StackEnd::root;
}

void place_at_first_frame(records::Sample& sample) {
  ChainCursor cursor{.level = sample.level};
  for (size_t index = 0; index < sample.callchain.size(); cursor.pass(sample.callchain[index++])) {
    if (is_marker(sample.callchain[index])) continue;
    sample.level = cursor.level;
    sample.ip = RuntimeAddress{sample.callchain[index]};
    return;
  }
}

}  // namespace scorch::unwind
