#include "code/unwind/stack_effect.h"

namespace scorch::unwind {

using cfi::RegisterRule;

std::optional<int64_t> StackEffect::Value::minus(const Value& other) const {
  if (!is_address() || !other.is_address() || base != other.base) return std::nullopt;
  return offset - other.offset;
}

void StackEffect::apply(const Instruction& instruction) {
  for (const Operation& operation : instruction.operations()) {
    const Value address = in(operation.base).plus(operation.offset);
    if (operation.kind != Operation::Kind::store) {
      set(operation.subject, operation.kind == Operation::Kind::load ? load(address) : address);
      continue;
    }
    // The first copy is the caller's value. Later ones are the function's own.
    Saved& copy = saved_[static_cast<size_t>(operation.subject)];
    if (operation.subject != Role::stack_pointer && !copy.address.is_address()) copy = {address, in(operation.subject)};
  }
}

void StackEffect::apply_call(bool is_from_frame) {
  set(Role::link_register, {});
  // A function that calls has a frame: it has saved its link register, or aligned its stack. This exposes a run that
  // has gone past a call that never returns, into the next function, which leaves with the stack as it found it.
  if (!is_from_frame) return;
  raise_floor(sp().plus(8));
  sp_at_last_call_ = sp();
}

void StackEffect::remove_frame(const Abi& abi, Rule rule) {
  const Value cfa =
      in(rule.kind == Rule::Kind::from_sp ? Role::stack_pointer : Role::frame_pointer).plus(8 * rule.cfa_words);
  const auto restore = [&](Role role, int16_t slot) {
    if (slot != Rule::still_in_register) set(role, slot == Rule::overwritten ? Value{} : load(cfa.plus(8 * slot)));
  };
  restore(Role::frame_pointer, rule.fp_slot);
  restore(Role::link_register, rule.return_slot);
  set(Role::stack_pointer, cfa.plus(abi.link_register == Abi::no_register ? -8 : 0));
}

bool StackEffect::has_entered_next_function(const Abi& abi) const {
  if (abi.link_register == Abi::no_register)
    return sp().minus(sp_at_last_call_).value_or(0) % Abi::stack_alignment != 0;
  return saved(Role::link_register).address.minus(sp_at_last_call_).value_or(0) < 0;
}

bool StackEffect::can_leave(const Abi& abi) const {
  if (!sp().is_address() || sp().minus(floor_).value_or(0) < 0) return false;
  const Value link = in(Role::link_register);
  return abi.link_register == Abi::no_register || link.is_loaded || link == Value{Role::link_register};
}

bool StackEffect::has_built_frame(const Abi& abi) const {
  constexpr Value first_sp = {Role::stack_pointer};
  if (floor_ != first_sp) return false;
  if (abi.link_register != Abi::no_register) {
    const Saved& link = saved(Role::link_register);
    return link.value == Value{Role::link_register} && link.address.minus(first_sp).value_or(0) < 0;
  }
  // The stack is aligned at each call. A function starts one word off that, by its return address, whereas the rest of
  // its code keeps the stack aligned.
  if (const std::optional<int64_t> depth = first_sp.minus(sp())) return *depth % Abi::stack_alignment == 8;
  return has_frame_record() && in(Role::frame_pointer) == first_sp.plus(-8);
}

std::optional<Rule> StackEffect::rule(const Abi& abi, const StackEffect& without_frame) const {
  const bool pushes_return_address = abi.link_register == Abi::no_register;
  const Value cfa = without_frame.sp().plus(pushes_return_address ? 8 : 0);

  // Where a function has a frame record, its stack pointer may depend on the way taken, as with `alloca`.
  const std::optional<int64_t> above_sp = cfa.minus(sp());
  const std::optional<int64_t> above_fp = cfa.minus(in(Role::frame_pointer));
  const bool from_fp = above_fp && (has_frame_record() || !above_sp);
  if (!from_fp && above_sp.value_or(-1) < (pushes_return_address ? 8 : 0)) return std::nullopt;

  cfi::FrameRules rules =
      from_fp ? abi.plain_rules(abi.frame_pointer, *above_fp) : abi.plain_rules(abi.stack_pointer, *above_sp);
  rules.row.registers[abi.frame_pointer] = find(Role::frame_pointer, without_frame.in(Role::frame_pointer), cfa);
  if (!pushes_return_address) {
    rules.row.registers[abi.link_register] = find(Role::link_register, without_frame.in(Role::link_register), cfa);
  }
  const Rule rule = compact_rule(abi, rules);
  return rule.has_offsets() ? std::optional(rule) : std::nullopt;
}

bool StackEffect::has_frame_record() const {
  const Saved& record = saved(Role::frame_pointer);
  return record.address.is_address() && record.address == in(Role::frame_pointer);
}

StackEffect::Value StackEffect::load(const Value& address) const {
  if (!address.is_address()) return {};
  for (const Saved& copy : saved_) {
    if (copy.address == address) return copy.value;
  }
  return {address.base, true, address.offset};
}

void StackEffect::set(Role role, const Value& value) {
  registers_[static_cast<size_t>(role)] = value;
  if (role != Role::stack_pointer) return;
  raise_floor(value);
  for (Saved& copy : saved_) {
    if (is_popped(copy.address)) copy = {};
  }
}

void StackEffect::raise_floor(const Value& address) {
  if (address.is_address() && address.minus(floor_).value_or(1) > 0) floor_ = address;
}

/// Where the caller's value of a register is now. A copy on the stack comes first: it is there on every way to this
/// instruction, while another way may have overwritten the register.
RegisterRule StackEffect::find(Role role, const Value& wanted, const Value& cfa) const {
  if (!wanted.is_loaded && wanted != Value{role}) return RegisterRule(RegisterRule::Kind::undefined);

  Value address = wanted.is_loaded ? Value{wanted.base, false, wanted.offset} : Value{};
  if (saved(role).value == wanted) address = saved(role).address;
  const std::optional<int64_t> offset = address.minus(cfa);
  if (offset && !is_popped(address)) return RegisterRule(RegisterRule::Kind::saved_at_offset, *offset);
  return in(role) == wanted ? RegisterRule() : RegisterRule(RegisterRule::Kind::undefined);
}

}  // namespace scorch::unwind
