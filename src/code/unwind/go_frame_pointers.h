// Without BPF, a goroutine's frames are often outside the copy: on another stack, or beyond 64 KB. Go always keeps
// frame pointers, so the kernel's own walk has them.
#pragma once

#include <vector>

#include "code/unwind/code_cursor.h"
#include "code/unwind/other_stacks.h"
#include "perf/records/stack_end.h"

namespace scorch::unwind {

/// A walk that has come to the end of its copy.
struct CutWalk {
  /// The sampled registers.
  uint64_t sp = 0;
  uint64_t fp = 0;
  /// Where its frames start among those that it has appended to. There is at least one.
  size_t first_frame = 0;
};

/// Appends the rest of the kernel's walk, from where that passed the frames so far, and gives the reason for its end.
/// It changes nothing unless that rest is all Go's: C code may have used the frame pointer for something else.
records::StackEnd follow_go_frame_pointers(const CutWalk& walk, const OtherStacks& others, CodeCursor& code,
                                           std::vector<uint64_t>& frames);

}  // namespace scorch::unwind
