#include "code/unwind/x86_64.h"

#include <dwarf.h>

#include <array>

namespace scorch::unwind {
namespace x86_64 {
namespace {

using cfi::FrameRules;
using cfi::RegisterRule;

/// Flags and segment registers.
constexpr uint8_t unused = Abi::no_register;
/// In the order of the kernel's `perf_event_x86_regs`.
constexpr std::array<uint8_t, 24> sampled_registers = {rax, rbx,    rcx,    rdx,    rsi,    rdi,    rbp,    rsp,
                                                       rip, unused, unused, unused, unused, unused, unused, unused,
                                                       r8,  r9,     r10,    r11,    r12,    r13,    r14,    r15};

/// When a handler has returned, the stack pointer is at a `ucontext`, which has the `sigcontext` this far in.
constexpr int64_t signal_context_offset = 40;
constexpr std::array<uint8_t, 17> signal_context = {r8,  r9,  r10, r11, r12, r13, r14, r15, rdi,
                                                    rsi, rbp, rbx, rdx, rax, rcx, rsp, rip};

/// mov $SYS_rt_sigreturn, %rax; syscall
bool is_signal_return(const Site& site) {
  const auto starts = [&](uint64_t back) {
    return starts_with(site.code(back), {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05});
  };
  return starts(0) || (site.is_interrupted && (starts(7) || starts(9)));
}

/// Each goroutine starts with a made-up return into `runtime.goexit`: nop; call; nop; padding.
bool is_goroutine_root(const Site& site) {
  return starts_with(site.code(1), {0x90, 0xe8, any_byte, any_byte, any_byte, any_byte, 0x90, 0xcc});
}

/// A thread of Go's runtime would end here: mov $111, %edi; mov $SYS_exit, %eax; syscall
bool is_go_thread_root(const Site& site) {
  return starts_with(site.code(), {0xbf, 111, 0, 0, 0, 0xb8, 60, 0, 0, 0, 0x0f, 0x05});
}

/// `makecontext` makes up a return to the start of glibc's `__start_context`, before which no rule applies:
/// mov %rbx, %rsp; mov (%rsp), %rdi; test %rdi, %rdi
bool is_context_root(const Site& site) {
  return starts_with(site.code(), {0x48, 0x89, 0xdc, 0x48, 0x8b, 0x3c, 0x24, 0x48, 0x85, 0xff});
}

/// glibc leaves the end of `clone` and `clone3` out of its tables, because two threads run it on different stacks:
/// syscall; test %rax, %rax; jl error; je child; ret
bool is_after_clone(const Site& site) {
  const auto starts = [&](uint64_t back) {
    return starts_with(site.code(back), {0x0f, 0x05, 0x48, 0x85, 0xc0, 0x7c, any_byte, 0x74, 0x01, 0xc3});
  };
  return site.is_interrupted && (starts(2) || starts(5) || starts(7));
}

/// The new thread, whose rax is zero, has no caller: return address = rax == 0 ? 0 : *rsp.
FrameRules rules_after_clone() {
  static constexpr std::array<uint8_t, 13> expression = {
      12, DW_OP_breg0, 0, DW_OP_dup, DW_OP_lit0, DW_OP_eq, DW_OP_bra, 4, 0, DW_OP_drop, DW_OP_breg7, 0, DW_OP_deref};
  FrameRules rules = x86_64_abi.plain_rules(rsp, 8);
  rules.section = expression;
  rules.row.registers[rip] = RegisterRule(RegisterRule::Kind::is_expression, 0);
  return rules;
}

std::optional<FrameRules> recognize(const Site& site) {
  if (is_signal_return(site)) return x86_64_abi.signal_rules(signal_context_offset, signal_context);
  if (is_after_clone(site)) return rules_after_clone();
  if (is_goroutine_root(site) || is_go_thread_root(site) || is_context_root(site) || is_entry_code(site)) {
    return x86_64_abi.root_rules();
  }
  return std::nullopt;
}

}  // namespace
}  // namespace x86_64

const Abi x86_64_abi = {
    .architecture = Architecture::x86_64,
    .stack_pointer = x86_64::rsp,
    .frame_pointer = x86_64::rbp,
    .program_counter = x86_64::rip,
    .link_register = Abi::no_register,
    .sampled_registers = x86_64::sampled_registers,
    .signed_address_bits = {},
    .frame_record_is_at_top = true,
    .frame_pointer_is_reserved = false,
    .follows_32_bit_records = true,
    .recognize = x86_64::recognize,
    .infer = x86_64::scan_to_return,
    .follows_call = x86_64::follows_call,
    .switches_stacks = x86_64::switches_stacks,
};

}  // namespace scorch::unwind
