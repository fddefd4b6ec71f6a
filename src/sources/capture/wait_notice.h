// What scorch itself has found out about a thread, as a record between the drain and the pipeline. The pieces of a
// stack that was read from outside come right before it.
#pragma once

#include "perf/records/record.h"
#include "sources/bpf/shared.h"

namespace scorch::capture {

/// Neither the kernel nor perf has such a type, and it reaches no file.
inline constexpr auto wait_notice_type = static_cast<records::RecordType>(1002);

/// The record is its header, this, and the trailer of the ring layout.
struct WaitNotice {
  /// One for thread 0 only tells that time has passed.
  scorch_wait_message message{};
  /// Both are 0 if no stack was read.
  uint64_t stack_pointer = 0;
  uint64_t instruction = 0;
};

}  // namespace scorch::capture
