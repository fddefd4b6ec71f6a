#pragma once

#include <span>
#include <vector>

#include "base/bytes.h"

namespace scorch::unwind {

class GeneratedCode;

/// A copy of a thread's memory from `address` on.
struct StackPiece {
  uint64_t address = 0;
  Bytes bytes;

  bool holds(uint64_t at, size_t size) const {
    return at - address <= bytes.size() && size <= bytes.size() - (at - address);
  }
};

/// What is known of a thread's stacks besides the kernel's copy, which ends where the thread has switched stacks.
struct OtherStacks {
  /// BPF's copy, in place of the kernel's. Pieces may overlap, and there is none for a page that was never written.
  std::span<const StackPiece> pieces;
  /// The registers of the goroutine whose stack the thread has left, as a `runtime.gobuf`. Only BPF finds them.
  Words goroutine;
  /// The return addresses that the kernel found by frame pointers. They are trusted only in Go, which always has those.
  Words frame_pointer_callers;
  bool reached_depth_limit = false;
  /// If it is set, the walk notes the stack pointer of each frame here. That of a blocked thread notes none.
  std::vector<uint64_t>* stack_pointers = nullptr;
  /// Steps through the frames of a runtime's compiled code. Without it, such code is left by its frame pointers.
  GeneratedCode* generated_code = nullptr;
};

}  // namespace scorch::unwind
