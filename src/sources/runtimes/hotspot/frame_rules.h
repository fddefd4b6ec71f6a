// Rules for x86-64 code that a thread was interrupted in. A blob states only the size of its whole frame, which is not
// there yet in a prologue and is gone in an epilogue, and most stubs state nothing. So the instructions are read.
#pragma once

#include <optional>
#include <vector>

#include "base/bytes.h"
#include "code/unwind/rule.h"

namespace scorch::runtimes::hotspot {

/// For a whole frame of this many words, whose top two are the return address and the caller's frame pointer.
constexpr unwind::Rule rule_by_size(int16_t words) {
  return {.kind = unwind::Rule::Kind::from_sp, .cfa_words = words, .return_slot = -1, .fp_slot = -2};
}
inline constexpr unwind::Rule rule_by_frame_pointer = {
    .kind = unwind::Rule::Kind::from_fp, .cfa_words = 2, .return_slot = -1, .fp_slot = -2};

/// For code that has only pushed this many words, and has left the frame pointer alone.
constexpr unwind::Rule rule_without_frame(int16_t pushed_words = 0) {
  return {.kind = unwind::Rule::Kind::from_sp, .cfa_words = static_cast<int16_t>(pushed_words + 1), .return_slot = -1};
}

/// `code` is a compiled method's, and `position` is in it. Only in a prologue does the frame still grow.
unwind::Rule rule_in_method(Bytes code, size_t position, int16_t frame_words, bool is_in_prologue);

/// Nothing unless some way leads from `position` to a return.
std::optional<unwind::Rule> rule_in_stub(Bytes code, size_t position);

/// Positions from `start` up to `end`.
struct Loop {
  size_t start = 0;
  size_t end = 0;
};
/// The loops around `position` that end soon after it, innermost first.
std::vector<Loop> loops_around(Bytes code, size_t position);

/// Whether a call instruction ends at `position`.
bool follows_call(Bytes code, size_t position);

}  // namespace scorch::runtimes::hotspot
