// The kernel's call chains: addresses, innermost first, with markers between the parts of each privilege level.
#pragma once

#include <linux/perf_event.h>

#include <optional>

#include "base/module.h"

namespace scorch::ingest {

/// Followed by a cookie. A later record with that cookie holds the user part.
inline constexpr uint64_t deferred_chain_marker = static_cast<uint64_t>(-640);

/// The `sample_max_stack` of an event whose chains the recorder unwound: they have no limit, and cut ones are marked.
inline constexpr uint16_t unwound_max_stack = 0xffff;

constexpr bool is_marker(uint64_t word) {
  return word >= PERF_CONTEXT_MAX;
}

/// Where a walk along a chain stands.
struct ChainPosition {
  CpuLevel level = CpuLevel::unknown;
  /// The first frame of each part is the interrupted instruction; the others are return addresses.
  bool at_first_frame = true;

  bool operator==(const ChainPosition&) const = default;

  /// The address inside the instruction that the frame `word` stands for. Return addresses are adjusted only here.
  RuntimeAddress instruction(uint64_t word) const { return RuntimeAddress{at_first_frame ? word : word - 1}; }

  void pass(uint64_t word) {
    at_first_frame = is_marker(word);
    if (at_first_frame) level = level_after(word);
  }

  static CpuLevel level_after(uint64_t marker) {
    switch (marker) {
      case PERF_CONTEXT_KERNEL:
        return CpuLevel::kernel;
      case PERF_CONTEXT_USER:
        return CpuLevel::user;
      case PERF_CONTEXT_HV:
        return CpuLevel::hypervisor;
      case PERF_CONTEXT_GUEST_KERNEL:
        return CpuLevel::guest_kernel;
      case PERF_CONTEXT_GUEST:
      case PERF_CONTEXT_GUEST_USER:
        return CpuLevel::guest_user;
      default:
        return CpuLevel::unknown;
    }
  }
};

struct CallChain {
  Words words;
  /// Whether frames are missing beyond the last.
  bool truncated = false;
};

inline std::optional<uint64_t> deferred_cookie(Words chain) {
  if (chain.size() < 2 || chain[chain.size() - 2] != deferred_chain_marker) return std::nullopt;
  return chain[chain.size() - 1];
}

bool defers_chains(const perf_event_attr& attr);
bool has_raw_stacks(const perf_event_attr& attr);
bool has_branch_call_stacks(const perf_event_attr& attr);
bool has_stacks(const perf_event_attr& attr);
/// Whether the kernel walked the user stack, which it does by frame pointers.
bool has_frame_pointer_stacks(const perf_event_attr& attr);
/// Whether a recorded chain ends at the kernel's depth limit, or in the mark that scorch's recorder gives a cut one.
bool is_cut(const perf_event_attr& attr, Words chain);

}  // namespace scorch::ingest
