#include "code/unwind/general_step.h"

#include "code/unwind/expression.h"

namespace scorch::unwind {
namespace {

class GeneralStep {
 public:
  GeneralStep(const Abi& abi, const cfi::FrameRules& rules, const Registers& registers, const StackCopy& stack)
      : abi_(abi), rules_(rules), registers_(registers), stack_(stack) {}

  tl::expected<Registers, StackEnd> run() {
    const Recovered cfa = find_cfa();
    if (!cfa) return tl::unexpected(cfa.error());
    cfa_ = *cfa;

    const unsigned return_register = rules_.return_address_register;
    const Recovered return_address = recover(return_register);
    if (!return_address) return tl::unexpected(return_address.error());
    // A rule that gives the program counter itself would repeat this frame.
    if (return_register == abi_.program_counter && !is_changed(return_register))
      return tl::unexpected(StackEnd::no_unwind_rule);
    const Recovered sp = is_changed(abi_.stack_pointer) ? recover(abi_.stack_pointer) : cfa;
    if (!sp) return tl::unexpected(sp.error());

    Registers caller;
    for (unsigned number = 0; number < abi_.program_counter; ++number) {
      // The call that the caller made has overwritten its link register.
      if (number == abi_.link_register && !rules_.is_signal_frame) continue;
      if (const Recovered value = recover(number)) caller.set(number, *value);
    }
    caller.set(abi_.stack_pointer, *sp);
    caller.set(abi_.program_counter, *return_address);
    return caller;
  }

 private:
  using Kind = cfi::RegisterRule::Kind;

  bool is_changed(unsigned number) const { return rules_.row.registers[number].kind() != Kind::unchanged; }

  Recovered find_cfa() const {
    const cfi::FrameRow& row = rules_.row;
    if (row.cfa_expression.kind() == Kind::is_expression) {
      return evaluate_expression(rules_.expression(row.cfa_expression), registers_, stack_);
    }
    const Recovered base = registers_.get(row.cfa_register);
    return base ? *base + static_cast<uint64_t>(row.cfa_offset) : base;
  }

  Recovered recover(unsigned number) const {
    const cfi::RegisterRule rule = rules_.row.registers[number];
    const auto operand = static_cast<uint64_t>(rule.operand());
    switch (rule.kind()) {
      case Kind::unchanged:
        return registers_.get(number);
      case Kind::saved_at_offset:
        return saved_at(cfa_ + operand, number);
      case Kind::is_offset:
        return cfa_ + operand;
      case Kind::in_register:
        return registers_.get(operand);
      case Kind::saved_at_expression: {
        const Recovered address = evaluate_expression(rules_.expression(rule), registers_, stack_, cfa_);
        if (address && is_stale_frame_pointer_slot(*address, number)) return registers_.get(number);
        return address ? saved_at(*address, number) : address;
      }
      case Kind::is_expression:
        return evaluate_expression(rules_.expression(rule), registers_, stack_, cfa_);
      default:
        return tl::unexpected(StackEnd::no_unwind_rule);
    }
  }

  /// Compilers do not withdraw a rule when an epilogue pops its register. The slot is then below the copy.
  Recovered saved_at(uint64_t address, unsigned number) const {
    const Recovered saved = stack_.read(address);
    return !saved && address < stack_.start() && number != abi_.program_counter ? registers_.get(number) : saved;
  }

  /// Where GCC realigns the stack, it says that the frame pointer is saved where it points. That rule too outlives
  /// the pop, and then leads into a caller's frame.
  bool is_stale_frame_pointer_slot(uint64_t address, unsigned number) const {
    return number == abi_.frame_pointer && !rules_.is_signal_frame && address >= cfa_ &&
           registers_.get(number) == address;
  }

  const Abi& abi_;
  const cfi::FrameRules& rules_;
  const Registers& registers_;
  const StackCopy& stack_;
  uint64_t cfa_ = 0;
};

}  // namespace

tl::expected<Registers, StackEnd> caller_registers(const Abi& abi, const cfi::FrameRules& rules,
                                                   const Registers& registers, const StackCopy& stack) {
  return GeneralStep(abi, rules, registers, stack).run();
}

}  // namespace scorch::unwind
