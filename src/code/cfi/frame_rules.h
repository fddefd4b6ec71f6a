// One row of a DWARF call-frame table: how to get the caller's registers at one instruction.
#pragma once

#include <array>
#include <cstdint>

#include "base/bytes.h"

namespace scorch::cfi {

/// How to get one register of the caller. The CFA is the caller's stack pointer just before its call.
///
/// It fits in four bytes, because every early return in a function saves and restores a whole row.
class RegisterRule {
 public:
  enum class Kind : uint8_t {
    /// register
    unchanged,
    /// The value cannot be recovered. For the return address, this marks the outermost frame.
    undefined,
    /// *(CFA + operand)
    saved_at_offset,
    /// CFA + operand
    is_offset,
    /// The register numbered `operand`.
    in_register,
    /// *expression, which is found at `operand`.
    saved_at_expression,
    /// expression
    is_expression,
    /// The operand is too large to keep.
    unusable,
  };

  constexpr RegisterRule() = default;
  constexpr explicit RegisterRule(Kind kind, int64_t operand = 0)
      : bits_(operand >= -operand_limit && operand < operand_limit
                  ? static_cast<int32_t>(operand * (1 << kind_bits)) | static_cast<int32_t>(kind)
                  : static_cast<int32_t>(Kind::unusable)) {}

  constexpr Kind kind() const { return static_cast<Kind>(bits_ & ((1 << kind_bits) - 1)); }
  constexpr int32_t operand() const { return bits_ >> kind_bits; }
  bool operator==(const RegisterRule&) const = default;

 private:
  static constexpr int kind_bits = 3;
  static constexpr int64_t operand_limit = int64_t{1} << (31 - kind_bits);

  int32_t bits_ = 0;
};

/// DWARF registers from this number on (vectors, flags) play no part in finding a caller, and are not kept.
inline constexpr unsigned frame_register_count = 33;

struct FrameRow {
  /// Stands in `cfa_register` where the CFA is `cfa_expression`, or was never defined.
  static constexpr uint8_t no_register = UINT8_MAX;

  /// CFA = cfa_register + cfa_offset
  int64_t cfa_offset = 0;
  uint8_t cfa_register = no_register;
  /// An `is_expression` rule, or `unchanged` where the CFA is not an expression.
  RegisterRule cfa_expression;
  /// By DWARF register number.
  std::array<RegisterRule, frame_register_count> registers{};
};

struct FrameRules {
  FrameRow row;
  /// Below `frame_register_count`.
  uint8_t return_address_register = 0;
  /// The kernel built this frame, so the "return address" is an instruction that has yet to run.
  bool is_signal_frame = false;
  /// The section that the rules came from, which holds their expressions.
  Bytes section;

  /// Empty where it is damaged.
  Bytes expression(RegisterRule rule) const {
    ByteCursor cursor(section);
    cursor.seek(static_cast<uint64_t>(rule.operand()));
    return cursor.bytes(cursor.uleb128());
  }
};

}  // namespace scorch::cfi
