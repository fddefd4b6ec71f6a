#pragma once

#include <linux/perf_event.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/bytes.h"

namespace scorch::records {

/// Why a stack has no more frames. Every value but `root` means that outer frames are missing.
/// Recordings hold these numbers, so they never change.
enum class StackEnd : uint8_t {
  /// The outermost frame has no caller, or nothing says otherwise.
  root = 0,
  /// The recording does not say why.
  unexplained = 1,
  /// The copy of the stack's memory ended first.
  copy_too_short = 2,
  /// No unwind rule or frame pointer led further.
  no_unwind_rule = 3,
  /// The kernel's walk reached its limit on depth, or a record holds no more frames.
  depth_limit = 4,
  /// The hardware's record of calls was full.
  branch_stack_full = 5,
  /// The record with the user part of a deferred call chain never came.
  deferred_part_missing = 6,
};

inline constexpr size_t stack_end_count = static_cast<size_t>(StackEnd::deferred_part_missing) + 1;

/// A recorded chain that is cut ends in this marker, repeated as many times as the number of its `StackEnd`. It is a
/// further user marker with no frames after it, which the kernel never writes and perf passes over.
inline constexpr uint64_t truncated_chain_marker = PERF_CONTEXT_USER;

/// Makes `chain` say why it ends, in place of what it said before.
void mark_end(std::vector<uint64_t>& chain, StackEnd end);
/// What `mark_end` wrote. A reason that this version does not know is `unexplained`.
StackEnd marked_end(Words chain);

}  // namespace scorch::records
