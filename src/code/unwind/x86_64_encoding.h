// Splits an x86-64 instruction into its fields, without asking what it means.
#pragma once

#include <cstdint>
#include <optional>

#include "base/bytes.h"

namespace scorch::unwind::x86_64 {

/// Registers have their numbers in the instruction set here, which differ from DWARF's.
struct Fields {
  /// Opcodes without an escape, and those after 0f, 0f 38 and 0f 3a. EVEX has further maps.
  enum Map : uint8_t { plain, after_0f, after_0f38, after_0f3a };
  /// In place of a base register.
  static constexpr uint8_t no_base = 16;
  static constexpr uint8_t program_counter = 17;

  uint8_t length = 0;
  uint8_t map = plain;
  uint8_t opcode = 0;
  bool has_rex = false;
  /// VEX or EVEX.
  bool is_vector_encoded = false;
  /// Whether the operands have 64 bits by REX.W.
  bool is_wide = false;
  /// The prefix 66.
  bool is_narrow = false;
  /// The prefix f2 or f3, or zero.
  uint8_t repeat_prefix = 0;

  /// The middle field of ModRM. For some opcodes its low three bits choose the operation.
  uint8_t reg = 0;
  /// The register operand of ModRM or of the opcode itself. For a memory operand, its base.
  uint8_t rm = 0;
  /// The further register operand of VEX.
  uint8_t vex_register = 0;
  bool is_memory = false;
  bool has_index = false;
  int64_t displacement = 0;
  int64_t immediate = 0;

  uint8_t variant() const { return reg & 7; }
};

/// Nothing if `code` does not start with a whole instruction.
std::optional<Fields> split_instruction(Bytes code);

}  // namespace scorch::unwind::x86_64
