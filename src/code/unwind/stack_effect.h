#pragma once

#include <array>
#include <optional>

#include "code/unwind/instruction.h"
#include "code/unwind/rule.h"

namespace scorch::unwind {

/// What a run of instructions has done to the stack, in terms of the registers at its start.
class StackEffect {
 public:
  void apply(const Instruction& instruction);
  /// `is_from_frame` is false only for a callee that surely returns, and that can be called without a frame.
  void apply_call(bool is_from_frame);

  /// Does what an epilogue would, at an instruction that has this rule.
  void remove_frame(const Abi& abi, Rule rule);

  /// Asked at a call: whether the run has built a new frame since its last one, which then did not return.
  bool has_entered_next_function(const Abi& abi) const;
  /// Whether the function can be left here, going by the stack pointer and the link register.
  bool can_leave(const Abi& abi) const;
  /// Asked at the run's first call: whether the run has built a whole frame, so that it began with none.
  bool has_built_frame(const Abi& abi) const;

  /// How many bytes the frame pointer is above the stack pointer, if the run has set one from the other.
  std::optional<int64_t> frame_pointer_height() const { return in(Role::frame_pointer).minus(sp()); }

  /// The rule for the instruction that this run has reached. `without_frame` is a run from the same start to where the
  /// function has no frame: to one of its exits, or an empty run if the start is its entry.
  std::optional<Rule> rule(const Abi& abi, const StackEffect& without_frame) const;

 private:
  /// base + offset, or the word stored there, where `base` is a register as it was at the start.
  struct Value {
    Role base = Role::other;
    bool is_loaded = false;
    int64_t offset = 0;

    bool is_address() const { return base != Role::other && !is_loaded; }
    Value plus(int64_t amount) const { return is_address() ? Value{base, false, offset + amount} : Value{}; }
    /// Nothing unless both are addresses with one base.
    std::optional<int64_t> minus(const Value& other) const;
    bool operator==(const Value&) const = default;
  };

  /// A register's copy on the stack.
  struct Saved {
    Value address;
    Value value;
  };

  Value in(Role role) const { return role == Role::other ? Value{} : registers_[static_cast<size_t>(role)]; }
  Value sp() const { return in(Role::stack_pointer); }
  const Saved& saved(Role role) const { return saved_[static_cast<size_t>(role)]; }
  bool has_frame_record() const;
  bool is_popped(const Value& address) const { return address.minus(sp()).value_or(0) < 0; }
  Value load(const Value& address) const;
  void set(Role role, const Value& value);
  void raise_floor(const Value& address);
  cfi::RegisterRule find(Role role, const Value& wanted, const Value& cfa) const;

  /// Both by `Role`.
  std::array<Value, 3> registers_ = {{{Role::stack_pointer}, {Role::frame_pointer}, {Role::link_register}}};
  std::array<Saved, 3> saved_;
  /// The least that the stack pointer can be when the function leaves.
  Value floor_ = {Role::stack_pointer};
  Value sp_at_last_call_;
};

}  // namespace scorch::unwind
