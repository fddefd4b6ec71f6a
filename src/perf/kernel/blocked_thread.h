// The state of a blocked thread, read from outside without stopping it. Its user stack cannot change while it waits.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "base/bytes.h"
#include "base/ids.h"
#include "base/result.h"

namespace scorch::kernel {

struct BlockedThread {
  /// Both are 0 for a kernel thread, which has no user stack.
  uint64_t stack_pointer = 0;
  uint64_t instruction = 0;
  /// -1 outside a system call, as in a page fault.
  int64_t system_call = -1;
  std::array<uint64_t, 6> arguments{};
  /// Where in the kernel it waits. Empty if the kernel hides that.
  std::string kernel_function;
  /// From `stack_pointer` up.
  ByteBuffer stack;
};

/// Copies at most `largest_stack` bytes. It needs the right to trace the thread, which users have for their own
/// children. The error's `system_code` is EBUSY if the thread is running or runnable, or has moved on during the copy;
/// ESRCH if it is gone; and EPERM or EACCES if it may not be read.
Result<BlockedThread> read_blocked_thread(Pid pid, Pid tid, size_t largest_stack);

}  // namespace scorch::kernel
