// What the two x86-64 files share.
#pragma once

#include <algorithm>
#include <initializer_list>

#include "code/unwind/abi.h"

namespace scorch::unwind::x86_64 {

/// DWARF numbers.
enum Register : uint8_t { rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8, r9, r10, r11, r12, r13, r14, r15, rip };

inline constexpr int any_byte = -1;

inline bool starts_with(Bytes code, std::initializer_list<int> pattern) {
  return code.size() >= pattern.size() &&
         std::equal(pattern.begin(), pattern.end(), code.begin(),
                    [](int wanted, uint8_t byte) { return wanted == any_byte || wanted == byte; });
}

/// Follows the instructions from `site` to a return, and derives its rules from what they do to the stack. This is
/// for code without unwind tables: PLTs from lld and mold, start-up files, and assembly.
std::optional<cfi::FrameRules> scan_to_return(const Site& site);

/// Whether `site` is in the straight run of instructions at which the kernel starts this file.
bool is_entry_code(const Site& site);

bool follows_call(const Site& site);
bool switches_stacks(Bytes function);

}  // namespace scorch::unwind::x86_64
