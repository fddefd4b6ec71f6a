// HotSpot's interpreter on x86-64. Its frames are chained by the frame pointer, except in the few instructions that
// build and remove them.
#pragma once

#include <vector>

#include "sources/runtimes/hotspot/code_cache.h"

namespace scorch::runtimes::hotspot {

/// Offsets from the frame pointer.
namespace interpreter_slot {
/// The caller's stack pointer from before the callee's locals were added to its frame.
inline constexpr int64_t caller_sp = -8;
inline constexpr int64_t method = -24;
inline constexpr int64_t bytecode_pointer = -64;
/// The lowest that every frame has.
inline constexpr int64_t last = -72;
}  // namespace interpreter_slot

/// Addresses at which the frame pointer is not that of the running method.
struct FramelessStretch {
  uint64_t start = 0;
  uint64_t end = 0;
  /// Before the frame is built, rbx holds the method. Otherwise the frame has been removed.
  bool is_entry = false;
  /// By DWARF number: the one that holds the return address while it is off the stack, and the caller's stack pointer.
  uint8_t return_register = 0;
  uint8_t caller_sp_register = 0;
};

/// Empty if the VM can no longer be read.
std::vector<FramelessStretch> find_frameless_stretches(const Blob& interpreter, const VmMemory& memory,
                                                       const Layout& layout);

}  // namespace scorch::runtimes::hotspot
