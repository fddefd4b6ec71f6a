// A machine instruction, reduced to what finding a caller needs: where it leads, and what it does to three registers.
#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace scorch::unwind {

/// The registers that a caller is found through.
enum class Role : uint8_t { stack_pointer, frame_pointer, link_register, other };

/// Where execution goes after an instruction.
enum class Flow : uint8_t {
  /// The bytes are no instruction.
  invalid,
  next,
  /// Goes on like `next`. Compilers also fill the gaps between functions with it.
  padding,
  call,
  jump,
  /// To the target or to the next instruction.
  branch,
  return_to_caller,
  /// A jump through the GOT.
  tail_call,
  /// A jump through a pointer, which is either a tail call or the choice of a `switch`.
  indirect_jump,
  /// A jump through a pointer that is most likely no tail call.
  dispatch,
  trap,
};

struct Operation {
  enum class Kind : uint8_t {
    /// subject = base + offset. With `Role::other` as the base, the subject's value is lost.
    set,
    /// subject = *(base + offset)
    load,
    /// *(base + offset) = subject
    store,
  };

  Kind kind = Kind::set;
  Role subject = Role::other;
  Role base = Role::other;
  int64_t offset = 0;
};

class Instruction {
 public:
  Flow flow = Flow::invalid;
  uint8_t length = 0;
  /// Whether a call names its callee. Jumps and branches always have a target.
  bool has_target = false;
  /// From the start of the instruction to its target.
  int64_t distance = 0;

  /// In the order in which they take effect. What a call does is not among them.
  std::span<const Operation> operations() const { return {operations_.data(), operation_count_}; }
  bool falls_through() const {
    return flow == Flow::next || flow == Flow::padding || flow == Flow::call || flow == Flow::branch;
  }

  void leads_to(Flow kind, int64_t target_distance) {
    flow = kind;
    has_target = true;
    distance = target_distance;
  }
  void sets(Role subject, Role base, int64_t offset) { add({Operation::Kind::set, subject, base, offset}); }
  void loads(Role subject, Role base, int64_t offset) { add({Operation::Kind::load, subject, base, offset}); }
  void stores(Role subject, Role base, int64_t offset) { add({Operation::Kind::store, subject, base, offset}); }
  void overwrites(Role subject) { sets(subject, Role::other, 0); }
  void moves_stack_pointer(int64_t bytes) { sets(Role::stack_pointer, Role::stack_pointer, bytes); }

 private:
  void add(const Operation& operation) {
    if (operation.subject != Role::other) operations_.at(operation_count_++) = operation;
  }

  std::array<Operation, 3> operations_{};
  uint8_t operation_count_ = 0;
};

}  // namespace scorch::unwind
