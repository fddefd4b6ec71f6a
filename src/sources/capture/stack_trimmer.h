#pragma once

#include <array>

#include "base/bytes.h"

namespace scorch::capture {

/// Cuts off what `execve` put above a main thread's frames: up to 8 kB of random padding, the arguments and the
/// environment. For a shallow stack that is most of the kernel's copy, and unwinding needs none of it.
///
/// The cut is made in the auxiliary vector, which is found by its pointer to the program's name at the very top.
class StackTrimmer {
 public:
  /// `stack` is the copy of a 64-bit thread's memory from `start` on. Any other stack comes back whole.
  Bytes trimmed(uint64_t start, Bytes stack);

 private:
  /// Where the pointer was found in a stack that ends at `end`. It is checked again at each use. `entry_address`
  /// is 0 where there was none, which is not looked into again: that costs only the copying.
  struct Finding {
    uint64_t end = 0;
    uint64_t entry_address = 0;
    uint64_t name_address = 0;
  };

  static Finding search(uint64_t start, Bytes stack);

  std::array<Finding, 61> findings_;
};

}  // namespace scorch::capture
