#include <array>

#include "code/unwind/abi.h"

namespace scorch::unwind {
namespace aarch64 {
namespace {

using cfi::FrameRules;

/// DWARF numbers. Those below are x0 to x28.
enum Register : uint8_t { fp = 29, lr = 30, sp = 31, pc = 32 };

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

struct Encoding {
  uint32_t mask;
  uint32_t bits;

  bool matches(uint32_t instruction) const { return (instruction & mask) == bits; }
};

constexpr Encoding branch = {0xfc000000, 0x14000000};
constexpr Encoding call = {0xfc000000, 0x94000000};
/// blr, and its forms that authenticate.
constexpr Encoding call_register = {0xfefff000, 0xd63f0000};
constexpr Encoding branch_register = {0xfffffc1f, 0xd61f0000};
constexpr Encoding return_to_lr = {0xffffffff, 0xd65f03c0};
/// nop, bti, and the signing instructions that old processors ignore.
constexpr Encoding hint = {0xfffff01f, 0xd503201f};
constexpr Encoding select_rt_sigreturn = {0xffffffff, 0xd2801168};  // mov x8, #139
constexpr Encoding system_call = {0xffffffff, 0xd4000001};          // svc #0
constexpr Encoding clear_fp = {0xffffffff, 0xd280001d};             // mov x29, #0
constexpr Encoding move_to_sp = {0xfffffc1f, 0x9100001f};           // mov sp, xN
constexpr Encoding plt_push = {0xffffffff, 0xa9bf7bf0};             // stp x16, x30, [sp, #-16]!
constexpr Encoding plt_page = {0x9f00001f, 0x90000010};             // adrp x16, GOT
constexpr Encoding plt_load = {0xffc003ff, 0xf9400211};             // ldr x17, [x16, #slot]
constexpr Encoding plt_add = {0xffc003ff, 0x91000210};              // add x16, x16, #slot
constexpr Encoding plt_jump = {0xffffffff, 0xd61f0220};             // br x17

/// The instruction `index` places after the site's, or zero, which is none.
uint32_t instruction_at(const Site& site, int64_t index) {
  return ByteCursor(site.code(static_cast<uint64_t>(-4 * index))).u32();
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
  if (distance >= max_size) return false;

  ByteCursor code(site.code(distance));
  bool clears_fp = false;
  while (!code.at_end() && code.position() < max_size) {
    const uint32_t instruction = code.u32();
    clears_fp = clears_fp || clear_fp.matches(instruction);
    if (return_to_lr.matches(instruction)) return false;
    if (branch.matches(instruction) || branch_register.matches(instruction)) break;
  }
  return clears_fp && distance < code.position();
}

std::optional<FrameRules> recognize(const Site& site) {
  if (is_signal_return(site)) return aarch64_abi.signal_rules(signal_registers_offset, all_registers);
  if (is_entry_code(site)) return aarch64_abi.root_rules();
  return std::nullopt;
}

bool is_plt_body(uint32_t instruction) {
  return hint.matches(instruction) || plt_page.matches(instruction) || plt_load.matches(instruction) ||
         plt_add.matches(instruction);
}

/// PLTs, for which no linker writes rules here, and the last instructions of a function. Both have their return
/// address in the link register; the header of a PLT has also pushed two words.
std::optional<FrameRules> infer(const Site& site) {
  constexpr int64_t max_body = 6;
  if (!site.is_interrupted) return std::nullopt;

  int64_t last = plt_push.matches(instruction_at(site, 0)) ? 1 : 0;
  while (last < max_body && is_plt_body(instruction_at(site, last))) {
    ++last;
  }
  const uint32_t exit = instruction_at(site, last);
  if (!plt_jump.matches(exit) && !return_to_lr.matches(exit)) return std::nullopt;

  int64_t before = -1;
  while (before > -max_body && is_plt_body(instruction_at(site, before))) {
    --before;
  }
  return aarch64_abi.plain_rules(sp, plt_push.matches(instruction_at(site, before)) ? 16 : 0);
}

bool switches_stacks(Bytes function) {
  // The prologue of a large frame sets the stack pointer through this one.
  constexpr uint32_t scratch_register = 20;
  for (ByteCursor code(function); !code.at_end();) {
    const uint32_t instruction = code.u32();
    if (move_to_sp.matches(instruction) && (instruction >> 5 & 31) != scratch_register) return true;
  }
  return false;
}

bool follows_call(const Site& site) {
  const uint32_t instruction = instruction_at(site, -1);
  return call.matches(instruction) || call_register.matches(instruction);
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
    .recognize = aarch64::recognize,
    .infer = aarch64::infer,
    .follows_call = aarch64::follows_call,
    .switches_stacks = aarch64::switches_stacks,
};

}  // namespace scorch::unwind
