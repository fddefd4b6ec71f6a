#pragma once

#include <cstddef>
#include <cstdint>

namespace scorch::records {

/// Why a stack has no more frames. Every value but `root` means that outer frames are missing.
enum class StackEnd : uint8_t {
  /// The outermost frame has no caller, or nothing says otherwise.
  root,
  /// The recording does not say why.
  unexplained,
  /// The copy of the stack's memory ended first.
  copy_too_short,
  /// No unwind rule or frame pointer led further.
  no_unwind_rule,
  /// The kernel's walk reached its limit on depth.
  depth_limit,
  /// The hardware's record of calls was full.
  branch_stack_full,
  /// The record with the user part of a deferred call chain never came.
  deferred_part_missing,
};

inline constexpr size_t stack_end_count = static_cast<size_t>(StackEnd::deferred_part_missing) + 1;

}  // namespace scorch::records
