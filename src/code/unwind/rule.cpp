#include "code/unwind/rule.h"

#include <optional>

namespace scorch::unwind {
namespace {

std::optional<int16_t> as_words(int64_t bytes) {
  if (bytes % 8 != 0 || bytes / 8 <= INT16_MIN || bytes / 8 > INT16_MAX) return std::nullopt;
  return static_cast<int16_t>(bytes / 8);
}

std::optional<int16_t> as_slot(cfi::RegisterRule rule) {
  using Kind = cfi::RegisterRule::Kind;
  if (rule.kind() == Kind::unchanged) return Rule::still_in_register;
  if (rule.kind() == Kind::undefined) return Rule::overwritten;
  if (rule.kind() == Kind::saved_at_offset && rule.operand() < 0) return as_words(rule.operand());
  return std::nullopt;
}

}  // namespace

Rule compact_rule(const Abi& abi, const cfi::FrameRules& rules) {
  const cfi::FrameRow& row = rules.row;
  const std::optional<int16_t> return_slot = as_slot(row.registers[rules.return_address_register]);
  if (return_slot == Rule::overwritten) return {.kind = Rule::Kind::root};
  if (row.cfa_register == cfi::FrameRow::no_register && row.cfa_expression == cfi::RegisterRule()) {
    return {.kind = Rule::Kind::dead_end};
  }

  const std::optional<int16_t> cfa_words = as_words(row.cfa_offset);
  const std::optional<int16_t> fp_slot = as_slot(row.registers[abi.frame_pointer]);
  const bool from_sp = row.cfa_register == abi.stack_pointer;
  const bool is_plain = (from_sp || row.cfa_register == abi.frame_pointer) && !rules.is_signal_frame &&
                        row.registers[abi.stack_pointer] == cfi::RegisterRule() &&
                        (return_slot != Rule::still_in_register || rules.return_address_register == abi.link_register);
  if (!is_plain || !cfa_words || !return_slot || !fp_slot) return {.kind = Rule::Kind::general};
  return {.kind = from_sp ? Rule::Kind::from_sp : Rule::Kind::from_fp,
          .cfa_words = *cfa_words,
          .return_slot = *return_slot,
          .fp_slot = *fp_slot};
}

}  // namespace scorch::unwind
