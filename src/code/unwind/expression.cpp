#include "code/unwind/expression.h"

#include <dwarf.h>

#include <algorithm>
#include <array>

namespace scorch::unwind {
namespace {

std::optional<uint64_t> read_constant(uint8_t opcode, ByteCursor& code) {
  if (opcode >= DW_OP_lit0 && opcode <= DW_OP_lit31) return opcode - DW_OP_lit0;
  switch (opcode) {
    case DW_OP_const1u:
      return code.u8();
    case DW_OP_const1s:
      return code.read<int8_t>();
    case DW_OP_const2u:
      return code.u16();
    case DW_OP_const2s:
      return code.read<int16_t>();
    case DW_OP_const4u:
      return code.u32();
    case DW_OP_const4s:
      return code.i32();
    case DW_OP_const8u:
    case DW_OP_const8s:
      return code.u64();
    case DW_OP_constu:
      return code.uleb128();
    case DW_OP_consts:
      return code.sleb128();
    default:
      return std::nullopt;
  }
}

std::optional<uint64_t> compare_operands(uint8_t opcode, int64_t left, int64_t right) {
  switch (opcode) {
    case DW_OP_eq:
      return left == right;
    case DW_OP_ne:
      return left != right;
    case DW_OP_lt:
      return left < right;
    case DW_OP_le:
      return left <= right;
    case DW_OP_gt:
      return left > right;
    case DW_OP_ge:
      return left >= right;
    default:
      return std::nullopt;
  }
}

std::optional<uint64_t> combine_operands(uint8_t opcode, uint64_t left, uint64_t right) {
  const auto signed_left = static_cast<int64_t>(left);
  const auto signed_right = static_cast<int64_t>(right);
  switch (opcode) {
    case DW_OP_plus:
      return left + right;
    case DW_OP_minus:
      return left - right;
    case DW_OP_mul:
      return left * right;
    case DW_OP_div:
      if (right == 0) return std::nullopt;
      return signed_right == -1 ? -left : static_cast<uint64_t>(signed_left / signed_right);
    case DW_OP_mod:
      if (right == 0) return std::nullopt;
      return left % right;
    case DW_OP_and:
      return left & right;
    case DW_OP_or:
      return left | right;
    case DW_OP_xor:
      return left ^ right;
    case DW_OP_shl:
      return right < 64 ? left << right : 0;
    case DW_OP_shr:
      return right < 64 ? left >> right : 0;
    case DW_OP_shra:
      return signed_left >> std::min<uint64_t>(right, 63);
    default:
      return compare_operands(opcode, signed_left, signed_right);
  }
}

class Evaluation {
 public:
  Evaluation(Bytes expression, const Registers& registers, const StackCopy& stack)
      : code_(expression), registers_(registers), stack_(stack) {}

  Recovered run(std::optional<uint64_t> first) {
    if (first) push(*first);
    for (unsigned steps = 0; !code_.at_end(); ++steps) {
      if (steps == max_steps) return tl::unexpected(StackEnd::no_unwind_rule);
      execute(code_.u8());
    }
    const uint64_t result = pop();
    if (!code_.ok()) return tl::unexpected(failure_);
    return result;
  }

 private:
  /// Real expressions take about ten steps, but one can loop.
  static constexpr unsigned max_steps = 256;

  void execute(uint8_t opcode) {
    if (opcode >= DW_OP_breg0 && opcode <= DW_OP_breg31) return push_register(opcode - DW_OP_breg0);
    if (const std::optional<uint64_t> constant = read_constant(opcode, code_)) return push(*constant);
    switch (opcode) {
      case DW_OP_bregx:
        return push_register(code_.uleb128());
      case DW_OP_deref:
        return dereference(8);
      case DW_OP_deref_size:
        return dereference(code_.u8());
      case DW_OP_plus_uconst: {
        const uint64_t addend = code_.uleb128();
        return push(pop() + addend);
      }
      case DW_OP_neg:
        return push(-pop());
      case DW_OP_not:
        return push(~pop());
      case DW_OP_abs: {
        const uint64_t value = pop();
        return push(static_cast<int64_t>(value) < 0 ? -value : value);
      }
      case DW_OP_skip:
        return jump_if(true);
      case DW_OP_bra:
        return jump_if(pop() != 0);
      case DW_OP_nop:
        return;
      default:
        return rearrange_or_combine(opcode);
    }
  }

  void rearrange_or_combine(uint8_t opcode) {
    switch (opcode) {
      case DW_OP_dup:
        return pick(0);
      case DW_OP_over:
        return pick(1);
      case DW_OP_pick:
        return pick(code_.u8());
      case DW_OP_drop:
        pop();
        return;
      case DW_OP_swap:
        return sink_top(2);
      case DW_OP_rot:
        return sink_top(3);
      default: {
        const uint64_t right = pop();
        const std::optional<uint64_t> result = combine_operands(opcode, pop(), right);
        return result ? push(*result) : code_.fail();
      }
    }
  }

  void push(uint64_t value) {
    if (depth_ == values_.size()) return code_.fail();
    values_[depth_++] = value;
  }

  uint64_t pop() {
    if (depth_ > 0) return values_[--depth_];
    code_.fail();
    return 0;
  }

  void pick(size_t from_top) { return from_top < depth_ ? push(values_[depth_ - 1 - from_top]) : code_.fail(); }

  /// Moves the top value to the bottom of the top `count`.
  void sink_top(size_t count) {
    if (count > depth_) return code_.fail();
    uint64_t* end = values_.data() + depth_;
    std::rotate(end - count, end - 1, end);
  }

  void push_register(uint64_t number) {
    const auto offset = static_cast<uint64_t>(code_.sleb128());
    const Recovered value = registers_.get(number);
    return value ? push(*value + offset) : code_.fail();
  }

  void dereference(size_t size) {
    const uint64_t address = pop();
    if (size == 0 || size > 8 || !code_.ok()) return code_.fail();
    const Recovered value = stack_.read(address, size);
    if (value) return push(*value);
    failure_ = value.error();
    code_.fail();
  }

  void jump_if(bool taken) {
    const auto distance = static_cast<uint64_t>(code_.read<int16_t>());
    if (taken) code_.seek(code_.position() + distance);
  }

  ByteCursor code_;
  const Registers& registers_;
  const StackCopy& stack_;
  std::array<uint64_t, 32> values_{};
  size_t depth_ = 0;
  StackEnd failure_ = StackEnd::no_unwind_rule;
};

}  // namespace

Recovered evaluate_expression(Bytes expression, const Registers& registers, const StackCopy& stack,
                              std::optional<uint64_t> cfa) {
  return Evaluation(expression, registers, stack).run(cfa);
}

}  // namespace scorch::unwind
