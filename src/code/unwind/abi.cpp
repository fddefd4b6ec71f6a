#include "code/unwind/abi.h"

namespace scorch::unwind {

using cfi::FrameRules;
using cfi::RegisterRule;

std::optional<Instruction> Abi::call_before(const Site& site) const {
  for (const uint8_t length : call_lengths) {
    const Instruction instruction = decode(site.file, site.before(length));
    if (instruction.flow == Flow::call && instruction.length == length) return instruction;
  }
  return std::nullopt;
}

FrameRules Abi::plain_rules(uint8_t base, int64_t cfa_offset) const {
  FrameRules rules{.row = {.cfa_offset = cfa_offset, .cfa_register = base}, .return_address_register = link_register};
  if (link_register == no_register) {
    rules.return_address_register = program_counter;
    rules.row.registers[program_counter] = RegisterRule(RegisterRule::Kind::saved_at_offset, -8);
  }
  return rules;
}

FrameRules Abi::root_rules() const {
  FrameRules rules = plain_rules(stack_pointer, 0);
  rules.row.registers[rules.return_address_register] = RegisterRule(RegisterRule::Kind::undefined);
  return rules;
}

FrameRules Abi::signal_rules(int64_t offset, std::span<const uint8_t> saved) const {
  FrameRules rules{
      .row = {.cfa_register = stack_pointer}, .return_address_register = program_counter, .is_signal_frame = true};
  for (const uint8_t number : saved) {
    rules.row.registers[number] = RegisterRule(RegisterRule::Kind::saved_at_offset, offset);
    offset += 8;
  }
  return rules;
}

const Abi* abi_of(Architecture architecture) {
  if (architecture == Architecture::x86_64) return &x86_64_abi;
  if (architecture == Architecture::aarch64) return &aarch64_abi;
  return nullptr;
}

}  // namespace scorch::unwind
