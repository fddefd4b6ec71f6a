#include <Zydis/Zydis.h>

#include <algorithm>
#include <array>

#include "code/unwind/x86_64.h"

namespace scorch::unwind::x86_64 {
namespace {

using cfi::FrameRules;
using cfi::RegisterRule;

struct Instruction : ZydisDecodedInstruction {
  /// Hidden ones too, such as the stack pointer of a push.
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;

  bool decode(Bytes code) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return !code.empty() &&
           ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.data(), code.size(), this, operands.data()));
  }

  bool has(size_t index, ZydisRegister name) const {
    return index < operand_count && operands[index].type == ZYDIS_OPERAND_TYPE_REGISTER &&
           operands[index].reg.value == name;
  }

  /// Also through a part of the register.
  bool writes(ZydisRegister name) const {
    return std::any_of(operands.begin(), operands.begin() + operand_count, [name](const ZydisDecodedOperand& operand) {
      return operand.type == ZYDIS_OPERAND_TYPE_REGISTER && (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0 &&
             ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand.reg.value) == name;
    });
  }

  bool traps() const {
    return mnemonic == ZYDIS_MNEMONIC_HLT || mnemonic == ZYDIS_MNEMONIC_UD2 || mnemonic == ZYDIS_MNEMONIC_INT3;
  }
};

/// A value in terms of the registers at the start of the scan: base + offset, or the word stored there.
struct Symbolic {
  uint8_t base = Abi::no_register;
  bool is_loaded = false;
  int64_t offset = 0;

  bool is_address() const { return base != Abi::no_register && !is_loaded; }
  Symbolic plus(int64_t amount) const { return is_address() ? Symbolic{base, false, offset + amount} : Symbolic{}; }
  bool operator==(const Symbolic&) const = default;
};

/// What one way through the code has done to the stack.
struct StackEffect {
  static constexpr Symbolic first_fp = {.base = rbp};

  Symbolic sp = {.base = rsp};
  Symbolic fp = first_fp;
  /// Where `first_fp` was stored.
  Symbolic fp_slot;
  /// The return address is not below this: see `raise_floor`.
  Symbolic floor = {.base = rsp};

  /// A function does not push over its return address, and aligns the stack before it calls. The second is what
  /// exposes a way that has run past a call that never returns, into the next function.
  void raise_floor(const Symbolic& address) {
    if (address.is_address() && (address.base != floor.base || address.offset > floor.offset)) floor = address;
  }

  Symbolic load(const Symbolic& address) const {
    if (!address.is_address()) return {};
    return address == fp_slot ? first_fp : Symbolic{address.base, true, address.offset};
  }

  Symbolic value_in(ZydisRegister name) const {
    if (name == ZYDIS_REGISTER_RSP) return sp;
    return name == ZYDIS_REGISTER_RBP ? fp : Symbolic{};
  }

  Symbolic address_of(const ZydisDecodedOperand& operand) const {
    if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY || operand.mem.index != ZYDIS_REGISTER_NONE) return {};
    return value_in(operand.mem.base).plus(operand.mem.disp.value);
  }

  /// What a two-operand instruction leaves in its first.
  Symbolic result_of(const Instruction& instruction) const {
    const ZydisDecodedOperand& source = instruction.operands[1];
    switch (instruction.mnemonic) {
      case ZYDIS_MNEMONIC_MOV:
        return source.type == ZYDIS_OPERAND_TYPE_REGISTER ? value_in(source.reg.value) : load(address_of(source));
      case ZYDIS_MNEMONIC_LEA:
        return address_of(source);
      case ZYDIS_MNEMONIC_ADD:
      case ZYDIS_MNEMONIC_SUB: {
        if (source.type != ZYDIS_OPERAND_TYPE_IMMEDIATE) return {};
        const int64_t sign = instruction.mnemonic == ZYDIS_MNEMONIC_ADD ? 1 : -1;
        return value_in(instruction.operands[0].reg.value).plus(sign * source.imm.value.s);
      }
      default:
        return {};
    }
  }

  void apply(const Instruction& instruction) {
    const int64_t width = instruction.operand_width / 8;
    if (instruction.mnemonic == ZYDIS_MNEMONIC_PUSH) {
      raise_floor(sp);
      sp = sp.plus(-width);
      if (instruction.has(0, ZYDIS_REGISTER_RBP) && fp == first_fp) fp_slot = sp;
    } else if (instruction.mnemonic == ZYDIS_MNEMONIC_POP || instruction.mnemonic == ZYDIS_MNEMONIC_LEAVE) {
      if (instruction.mnemonic == ZYDIS_MNEMONIC_LEAVE) sp = fp;
      if (instruction.writes(ZYDIS_REGISTER_RBP)) fp = load(sp);
      sp = instruction.has(0, ZYDIS_REGISTER_RSP) ? Symbolic{} : sp.plus(width);
    } else if (instruction.mnemonic == ZYDIS_MNEMONIC_CALL) {
      raise_floor(sp.plus(8));
    } else {
      apply_other(instruction);
    }
  }

  void apply_other(const Instruction& instruction) {
    if (instruction.mnemonic == ZYDIS_MNEMONIC_MOV && instruction.has(1, ZYDIS_REGISTER_RBP) && fp == first_fp) {
      if (const Symbolic slot = address_of(instruction.operands[0]); slot.is_address()) fp_slot = slot;
    }
    if (instruction.writes(ZYDIS_REGISTER_RSP)) {
      sp = instruction.has(0, ZYDIS_REGISTER_RSP) ? result_of(instruction) : Symbolic{};
    }
    if (instruction.writes(ZYDIS_REGISTER_RBP)) {
      fp = instruction.has(0, ZYDIS_REGISTER_RBP) ? result_of(instruction) : Symbolic{};
    }
  }

  /// For a way that leaves with its return address `pushed` bytes above the stack pointer.
  std::optional<FrameRules> rules_at_exit(int64_t pushed) const {
    const Symbolic slot = sp.plus(pushed);
    if (!slot.is_address() || (slot.base == floor.base && slot.offset < floor.offset)) return std::nullopt;

    FrameRules rules = x86_64_abi.plain_rules(slot.base, slot.offset + 8);
    for (const Register untracked : {rbx, rbp, r12, r13, r14, r15}) {
      rules.row.registers[untracked] = RegisterRule(RegisterRule::Kind::undefined);
    }
    if (fp == first_fp) {
      rules.row.registers[rbp] = {};
    } else if (fp.is_loaded && fp.base == slot.base) {
      rules.row.registers[rbp] = RegisterRule(RegisterRule::Kind::saved_at_offset, fp.offset - rules.row.cfa_offset);
    }
    return rules;
  }
};

/// Tries the ways through the code, nearest first, until one leaves the function.
class ReturnScan {
 public:
  explicit ReturnScan(const Site& site) : file_(site.file) {
    StackEffect effect;
    if (!site.is_interrupted) effect.raise_floor(effect.sp.plus(8));
    add_way(raw(site.address), effect);
  }

  std::optional<FrameRules> run() {
    for (size_t next = 0; next < way_count_; ++next) {
      if (std::optional<FrameRules> rules = follow(ways_[next])) return rules;
    }
    return std::nullopt;
  }

 private:
  struct Way {
    uint64_t address = 0;
    StackEffect effect;
  };

  void add_way(uint64_t address, const StackEffect& effect) {
    const auto is_same = [address](const Way& way) { return way.address == address; };
    if (way_count_ == ways_.size() || std::any_of(ways_.begin(), ways_.begin() + way_count_, is_same)) return;
    ways_[way_count_++] = {address, effect};
  }

  std::optional<FrameRules> follow(Way way) {
    Instruction instruction{};
    for (; budget_ > 0 && instruction.decode(file_.bytes_at(LinkAddress{way.address})); --budget_) {
      const uint64_t address = way.address;
      way.address += instruction.length;
      // Start-up code puts this after a call that must not return.
      if (instruction.mnemonic == ZYDIS_MNEMONIC_HLT && way_count_ == 1) return x86_64_abi.root_rules();
      if (instruction.traps()) break;
      if (instruction.mnemonic == ZYDIS_MNEMONIC_RET) return way.effect.rules_at_exit(0);

      const ZydisDecodedOperand& target = instruction.operands[0];
      const bool jumps = instruction.mnemonic == ZYDIS_MNEMONIC_JMP;
      if (!jumps && instruction.meta.category != ZYDIS_CATEGORY_COND_BR) {
        way.effect.apply(instruction);
      } else if (target.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        add_way(way.address + target.imm.value.u, way.effect);
      } else if (target.type == ZYDIS_OPERAND_TYPE_MEMORY && target.mem.base == ZYDIS_REGISTER_RIP) {
        return way.effect.rules_at_exit(is_jump_to_resolver(address) ? 16 : 0);
      }
      if (jumps) break;
    }
    return std::nullopt;
  }

  /// A jump through the GOT is a tail call, except in the PLT's header, which passes two words on the stack. The
  /// second is pushed right before: push GOT+8(%rip).
  bool is_jump_to_resolver(uint64_t address) const {
    return starts_with(file_.bytes_at(LinkAddress{address - 6}), {0xff, 0x35});
  }

  const elf::ElfFile& file_;
  std::array<Way, 64> ways_;
  size_t way_count_ = 0;
  /// Instructions. It bounds the cost of one address at some tens of microseconds.
  unsigned budget_ = 512;
};

}  // namespace

std::optional<FrameRules> scan_to_return(const Site& site) {
  return ReturnScan(site).run();
}

bool is_entry_code(const Site& site) {
  constexpr uint64_t max_size = 128;
  const uint64_t distance = raw(site.address) - raw(site.file.entry_point());
  if (distance >= max_size) return false;

  // A library's entry point may be just the start of its code. What the kernel starts is no function: it calls one
  // before it saves anything, and does not return.
  const Bytes code = site.code(distance);
  Instruction instruction{};
  bool has_called = false;
  uint64_t size = 0;
  while (size < max_size && instruction.decode(code.subspan(size))) {
    size += instruction.length;
    const bool is_prologue = instruction.mnemonic == ZYDIS_MNEMONIC_PUSH || instruction.mnemonic == ZYDIS_MNEMONIC_SUB;
    if (instruction.mnemonic == ZYDIS_MNEMONIC_RET || (is_prologue && !has_called)) return false;
    has_called = has_called || instruction.mnemonic == ZYDIS_MNEMONIC_CALL;
    const bool branches = instruction.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE;
    if (instruction.traps() || (branches && instruction.mnemonic != ZYDIS_MNEMONIC_CALL)) break;
  }
  return has_called && distance < size;
}

bool switches_stacks(Bytes function) {
  Instruction instruction{};
  for (; instruction.decode(function); function = function.subspan(instruction.length)) {
    if (instruction.mnemonic == ZYDIS_MNEMONIC_MOV && instruction.has(0, ZYDIS_REGISTER_RSP)) return true;
  }
  return false;
}

bool follows_call(const Site& site) {
  Instruction instruction{};
  // Without prefixes, these are all the lengths of a call.
  for (const uint64_t length : {5U, 2U, 3U, 6U, 4U, 7U}) {
    if (instruction.decode(site.code(length)) && instruction.mnemonic == ZYDIS_MNEMONIC_CALL &&
        instruction.length == length) {
      return true;
    }
  }
  return false;
}

}  // namespace scorch::unwind::x86_64
