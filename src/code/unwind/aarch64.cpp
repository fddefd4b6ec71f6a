#include "code/unwind/aarch64.h"

#include <dwarf.h>

#include <array>

namespace scorch::unwind {
namespace aarch64 {
namespace {

using cfi::FrameRules;
using cfi::RegisterRule;

/// The kernel's `perf_event_arm_regs` and its `sigcontext` both have DWARF's order.
constexpr auto all_registers = [] {
  std::array<uint8_t, pc + 1> numbers{};
  for (uint8_t number = 0; number <= pc; ++number) {
    numbers[number] = number;
  }
  return numbers;
}();

/// The sizes of the user address space that a kernel can be built with.
constexpr std::array<uint8_t, 5> address_bits = {52, 48, 47, 42, 39};

/// In `rt_sigframe`: a `siginfo`, the start of a `ucontext`, and the fault address.
constexpr int64_t signal_registers_offset = 128 + 176 + 8;

constexpr std::array<uint8_t, 1> call_lengths = {instruction_size};

constexpr Encoding select_rt_sigreturn = {0xffffffff, 0xd2801168};  // mov x8, #139
constexpr Encoding select_exit = {0xffffffff, 0xd2800ba8};          // mov x8, #93
constexpr Encoding select_clone = {0xffffffff, 0xd2801b88};         // mov x8, #220
constexpr Encoding system_call = {0xffffffff, 0xd4000001};          // svc #0
constexpr Encoding clear_fp = {0xffffffff, 0xd280001d};             // mov x29, #0
constexpr Encoding move_to_sp = {0xfffffc1f, 0x9100001f};           // mov sp, xN
constexpr Encoding call_x1 = {0xffffffff, 0xd63f0020};              // blr x1

/// The instruction `index` places after the site's, or zero, which is none.
uint32_t instruction_at(const Site& site, int64_t index) {
  return word_at(site.file, site.address, index);
}

bool is_signal_return(const Site& site) {
  const auto starts = [&](int64_t index) {
    return select_rt_sigreturn.matches(instruction_at(site, index)) &&
           system_call.matches(instruction_at(site, index + 1));
  };
  return starts(0) || (site.is_interrupted && (starts(-1) || starts(-2)));
}

/// The straight run at the entry point, if it clears the frame pointer as start-up code does.
bool is_entry_code(const Site& site) {
  constexpr uint64_t max_size = 128;
  const uint64_t distance = raw(site.address) - raw(site.file.entry_point());
  // A return address at the entry point belongs to the function before it, which ends in a call that never returns.
  if (distance >= max_size || (distance == 0 && !site.is_interrupted)) return false;

  ByteCursor code(site.code(distance));
  bool clears_fp = false;
  while (!code.at_end() && code.position() < max_size) {
    const uint32_t instruction = code.u32();
    clears_fp = clears_fp || clear_fp.matches(instruction);
    if (return_to_lr.matches(instruction)) return false;
    if (jump.matches(instruction) || jump_to_register.matches(instruction)) break;
  }
  return clears_fp && distance < code.position();
}

/// The rest of musl's `clone`, which only the new thread runs: ldp x1, x0, [sp], #16; blr x1; mov x8, #93; svc #0
bool is_musl_thread_root(const Site& site) {
  for (int64_t index = -2; index <= 1; ++index) {
    if (call_x1.matches(instruction_at(site, index)) && select_exit.matches(instruction_at(site, index + 1)) &&
        system_call.matches(instruction_at(site, index + 2))) {
      return true;
    }
  }
  return false;
}

/// `makecontext` makes up a return to the start of glibc's `__startcontext`, before which no rule applies. After a nop
/// or a landing pad, if it has one: mov x0, x19; cbnz x0, setcontext; b exit
bool is_context_root(const Site& site) {
  constexpr Encoding hint = {0xfffff01f, 0xd503201f};
  constexpr Encoding take_next_context = {0xffffffff, 0xaa1303e0};
  constexpr Encoding branch_unless_x0_is_zero = {0xff00001f, 0xb5000000};
  const int64_t first = hint.matches(instruction_at(site, 0)) ? 1 : 0;
  // The same instructions might follow an ordinary call, which this return address does not.
  const uint32_t before = instruction_at(site, -1);
  return !site.is_interrupted && (hint.matches(before) || jump.matches(before)) &&
         take_next_context.matches(instruction_at(site, first)) &&
         branch_unless_x0_is_zero.matches(instruction_at(site, first + 1)) &&
         jump.matches(instruction_at(site, first + 2));
}

/// Two threads run the instruction after this system call, on different stacks.
bool is_after_clone(const Site& site) {
  return site.is_interrupted && select_clone.matches(instruction_at(site, -2)) &&
         system_call.matches(instruction_at(site, -1)) && return_to_lr.matches(instruction_at(site, 1));
}

/// The new thread, whose x0 is zero, has no caller: return address = (x0 != 0) * x30.
FrameRules rules_after_clone() {
  static constexpr std::array<uint8_t, 8> expression = {7,        DW_OP_breg0,  0, DW_OP_lit0,
                                                        DW_OP_ne, DW_OP_breg30, 0, DW_OP_mul};
  FrameRules rules = aarch64_abi.plain_rules(sp, 0);
  rules.section = expression;
  rules.row.registers[lr] = RegisterRule(RegisterRule::Kind::is_expression, 0);
  return rules;
}

std::optional<FrameRules> recognize(const Site& site) {
  if (is_signal_return(site)) return aarch64_abi.signal_rules(signal_registers_offset, all_registers);
  if (is_after_clone(site)) return rules_after_clone();
  if (is_entry_code(site) || is_musl_thread_root(site) || is_context_root(site)) return aarch64_abi.root_rules();
  return std::nullopt;
}

bool switches_stacks(const elf::ElfFile& file, LinkAddress start, uint64_t size) {
  // The prologue of a large frame sets the stack pointer through this one.
  constexpr uint32_t scratch_register = 20;
  for (ByteCursor code(file.bytes_at(start)); !code.at_end() && code.position() < size;) {
    const uint32_t instruction = code.u32();
    if (move_to_sp.matches(instruction) && (instruction >> 5 & 31) != scratch_register) return true;
  }
  return false;
}

}  // namespace
}  // namespace aarch64

const Abi aarch64_abi = {
    .architecture = Architecture::aarch64,
    .stack_pointer = aarch64::sp,
    .frame_pointer = aarch64::fp,
    .program_counter = aarch64::pc,
    .link_register = aarch64::lr,
    .sampled_registers = aarch64::all_registers,
    .signed_address_bits = aarch64::address_bits,
    .frame_record_is_at_top = false,
    .frame_pointer_is_reserved = true,
    .follows_32_bit_records = false,
    .instruction_alignment = aarch64::instruction_size,
    .call_lengths = aarch64::call_lengths,
    .recognize = aarch64::recognize,
    .decode = aarch64::decode,
    .switches_stacks = aarch64::switches_stacks,
};

}  // namespace scorch::unwind
