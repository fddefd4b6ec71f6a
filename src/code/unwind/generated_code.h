// The unwinder's hook for code that has no file, and whose frames only its runtime knows.
#pragma once

#include <optional>
#include <vector>

#include "code/unwind/thread_copy.h"

namespace scorch::unwind {

struct FramePointers {
  uint64_t pc = 0;
  uint64_t sp = 0;
  /// Zero where it is not known.
  uint64_t fp = 0;
};

/// The first frame of a run of frames in generated code.
struct GeneratedFrame {
  FramePointers at;
  /// Null unless a sample or a signal stopped the thread at `at.pc`, which is otherwise a return address.
  const Registers* interrupted = nullptr;
  /// Whether it is the innermost frame of the user's part of the stack.
  bool is_innermost = false;
};

/// The code that the runtime of one sample's process has generated.
class GeneratedCode {
 public:
  /// The native function that called into the run, or why the stack ends before it.
  using Caller = tl::expected<FramePointers, StackEnd>;

  virtual ~GeneratedCode() = default;

  /// Appends the frames of the run to `frames`, whose last word is that of `first`. Each may be preceded by the
  /// runtime's own frames, as in runtime_code.h. Nothing, with no change, if the code is not this runtime's.
  virtual std::optional<Caller> walk(const GeneratedFrame& first, const StackCopy& stack,
                                     std::vector<uint64_t>& frames) = 0;
};

}  // namespace scorch::unwind
