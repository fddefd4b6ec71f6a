// The slow way from a frame to its caller, which follows every kind of rule for every register.
#pragma once

#include "code/unwind/abi.h"
#include "code/unwind/thread_copy.h"

namespace scorch::unwind {

/// The caller's registers, with its stack pointer and program counter known. Others are known where they could be
/// recovered.
tl::expected<Registers, StackEnd> caller_registers(const Abi& abi, const cfi::FrameRules& rules,
                                                   const Registers& registers, const StackCopy& stack);

}  // namespace scorch::unwind
