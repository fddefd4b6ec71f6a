// What the x86-64 files share.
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

/// For code that is in no file.
Instruction decode_bytes(Bytes code);
Instruction decode(const elf::ElfFile& file, LinkAddress address);

}  // namespace scorch::unwind::x86_64
