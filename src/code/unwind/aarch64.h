// What the AArch64 files share.
#pragma once

#include "code/unwind/abi.h"

namespace scorch::unwind::aarch64 {

/// DWARF numbers, which instructions use too. Those below are x0 to x28.
enum Register : uint8_t { fp = 29, lr = 30, sp = 31, pc = 32 };

inline constexpr uint8_t instruction_size = 4;

struct Encoding {
  uint32_t mask;
  uint32_t bits;

  bool matches(uint32_t instruction) const { return (instruction & mask) == bits; }
};

inline constexpr Encoding jump = {0xfc000000, 0x14000000};
inline constexpr Encoding jump_to_register = {0xfffffc1f, 0xd61f0000};
inline constexpr Encoding return_to_lr = {0xffffffff, 0xd65f03c0};

/// The instruction `index` places after the one at `address`, or zero, which is none.
inline uint32_t word_at(const elf::ElfFile& file, LinkAddress address, int64_t index = 0) {
  return ByteCursor(file.bytes_at(LinkAddress{raw(address) + static_cast<uint64_t>(index * instruction_size)})).u32();
}

Instruction decode(const elf::ElfFile& file, LinkAddress address);

}  // namespace scorch::unwind::aarch64
