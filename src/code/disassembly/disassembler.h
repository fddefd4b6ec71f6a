// Machine code as text. Any thread may call these.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/module.h"
#include "base/result.h"

namespace scorch::disassembly {

/// For x86-64; AArch64 has only one.
enum class Syntax : uint8_t { att, intel };

struct DecodedInstruction {
  LinkAddress address{};
  uint32_t size = 0;
  std::string mnemonic;
  std::string operands;
  /// Where a direct call or jump goes. It is the last of the operands.
  std::optional<LinkAddress> target;
  /// What an operand relative to the instruction pointer stands for.
  std::optional<LinkAddress> reference;
};

/// Decodes `code`, which lies at `address`, leaving no gaps: bytes that are no instruction come back as data.
Result<std::vector<DecodedInstruction>> disassemble(Architecture architecture, Bytes code, LinkAddress address,
                                                    Syntax syntax = Syntax::att);

std::vector<DecodedInstruction> disassemble_x86_64(Bytes code, LinkAddress address, Syntax syntax);
/// Fails if Capstone is not installed.
Result<std::vector<DecodedInstruction>> disassemble_aarch64(Bytes code, LinkAddress address);

}  // namespace scorch::disassembly
