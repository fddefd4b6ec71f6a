// Call chains and their frames.
//
// A chain keeps the kernel's layout, so that a recorded one is read in place: addresses, innermost first, with a marker
// wherever the privilege level or the kind of frame changes. `ChainCursor` turns those words into typed frames.
#pragma once

#include <linux/perf_event.h>

#include <optional>

#include "base/module.h"
#include "perf/records/sample.h"

namespace scorch::unwind {

enum class FrameKind : uint8_t {
  /// The instruction that was running. The first frame of each privilege level is one.
  interrupted,
  /// The instruction after a call.
  return_address,
  /// A call instruction itself, as the hardware's branch records give it.
  call,
};

struct Frame {
  RuntimeAddress address{};
  CpuLevel level = CpuLevel::unknown;
  FrameKind kind = FrameKind::interrupted;

  bool operator==(const Frame&) const = default;

  /// The address to look up. A return address can lie in the next line or the next function, so it is moved back into
  /// its call. This is the only place that does so for names.
  RuntimeAddress instruction() const {
    return RuntimeAddress{raw(address) - (kind == FrameKind::return_address ? 1 : 0)};
  }
};

constexpr bool is_marker(uint64_t word) {
  return word >= PERF_CONTEXT_MAX;
}

/// Followed by a cookie. A later record with that cookie holds the user part.
inline constexpr uint64_t deferred_chain_marker = static_cast<uint64_t>(-640);

/// Says that the user frames up to the next marker are of this kind. It is scorch's own, and must not be written to a
/// file: perf discards a chain with a marker that it does not know.
constexpr uint64_t marker_for(FrameKind kind) {
  return PERF_CONTEXT_MAX + 1 + static_cast<uint64_t>(kind);
}

/// Follows a chain from its innermost word outwards, and knows the level and kind of the next frame.
struct ChainCursor {
  CpuLevel level = CpuLevel::unknown;
  FrameKind kind = FrameKind::interrupted;

  bool operator==(const ChainCursor&) const = default;

  /// `word` is the next one, and is not a marker.
  Frame frame(uint64_t word) const { return {RuntimeAddress{word}, level, kind}; }

  void pass(uint64_t word) {
    if (is_marker(word)) {
      *this = after_marker(word);
    } else if (kind == FrameKind::interrupted) {
      kind = FrameKind::return_address;
    }
  }

  static ChainCursor after_marker(uint64_t marker) {
    switch (marker) {
      case PERF_CONTEXT_KERNEL:
        return {CpuLevel::kernel};
      case PERF_CONTEXT_USER:
        return {CpuLevel::user};
      case PERF_CONTEXT_HV:
        return {CpuLevel::hypervisor};
      case PERF_CONTEXT_GUEST_KERNEL:
        return {CpuLevel::guest_kernel};
      case PERF_CONTEXT_GUEST:
      case PERF_CONTEXT_GUEST_USER:
        return {CpuLevel::guest_user};
      case marker_for(FrameKind::interrupted):
      case marker_for(FrameKind::return_address):
      case marker_for(FrameKind::call):
        return {CpuLevel::user, static_cast<FrameKind>(marker - marker_for(FrameKind::interrupted))};
      default:
        return {CpuLevel::unknown};
    }
  }
};

struct CallChain {
  Words words;
  records::StackEnd end = records::StackEnd::root;

  /// Whether frames are missing beyond the last.
  bool is_cut() const { return end != records::StackEnd::root; }

  /// Calls `visit` with each `Frame`, innermost first. `level` is that of the sample.
  void for_each_frame(CpuLevel level, auto&& visit) const {
    ChainCursor cursor{.level = level};
    for (size_t index = 0; index < words.size(); ++index) {
      if (!is_marker(words[index])) visit(cursor.frame(words[index]));
      cursor.pass(words[index]);
    }
  }
};

inline std::optional<uint64_t> deferred_cookie(Words chain) {
  if (chain.size() < 2 || chain[chain.size() - 2] != deferred_chain_marker) return std::nullopt;
  return chain[chain.size() - 1];
}

/// The `sample_max_stack` of an event whose chains the recorder unwound: they have no limit, and cut ones are marked.
inline constexpr uint16_t unwound_max_stack = 0xffff;

bool defers_chains(const perf_event_attr& attr);
bool has_raw_stacks(const perf_event_attr& attr);
bool has_branch_call_stacks(const perf_event_attr& attr);
bool has_stacks(const perf_event_attr& attr);
/// Whether the kernel walked the user stack, which it does by frame pointers.
bool has_frame_pointer_stacks(const perf_event_attr& attr);
/// Why a recorded chain ends: at the kernel's depth limit, for the reason that scorch marked it with, or at its root.
records::StackEnd end_of(const perf_event_attr& attr, Words chain);
/// Gives a sample that was made around a chain the level and the instruction of that chain's first frame, if it has
/// one.
void place_at_first_frame(records::Sample& sample);

}  // namespace scorch::unwind
