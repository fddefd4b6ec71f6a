#include "code/unwind/x86_64.h"

#include <dwarf.h>

#include <algorithm>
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

/// Without prefixes, these are all that there are.
constexpr std::array<uint8_t, 6> call_lengths = {5, 2, 3, 6, 4, 7};

/// Whether `site` is one of the given numbers of bytes into `pattern`.
bool is_within(const Site& site, std::initializer_list<uint64_t> offsets, std::initializer_list<int> pattern) {
  return std::ranges::any_of(offsets, [&](uint64_t offset) { return starts_with(site.code(offset), pattern); });
}

/// mov $SYS_rt_sigreturn, %rax; syscall
bool is_signal_return(const Site& site) {
  const std::initializer_list<int> code = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05};
  return is_within(site, {0}, code) || (site.is_interrupted && is_within(site, {7, 9}, code));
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

/// The rest of musl's `clone`, which only the new thread runs:
/// xor %ebp, %ebp; pop %rdi; call *%r9; mov %eax, %edi; xor %eax, %eax; mov $SYS_exit, %al; syscall
bool is_musl_thread_root(const Site& site) {
  return is_within(site, {0, 2, 3, 6, 8, 10, 12, 14},
                   {0x31, 0xed, 0x5f, 0x41, 0xff, 0xd1, 0x89, 0xc7, 0x31, 0xc0, 0xb0, 60, 0x0f, 0x05});
}

/// Whether `site` is in the straight run of instructions at which the kernel starts this file.
bool is_entry_code(const Site& site) {
  constexpr uint64_t max_size = 128;
  const uint64_t distance = raw(site.address) - raw(site.file.entry_point());
  // A return address at the entry point belongs to the function before it, which ends in a call that never returns.
  if (distance >= max_size || (distance == 0 && !site.is_interrupted)) return false;

  // A library's entry point may be just the start of its code. What the kernel starts is no function. It may clear the
  // frame pointer, as the ABI asks, and then ends at its call. Otherwise it calls before it saves anything, and does
  // not return.
  const Bytes entry = site.code(distance);
  const bool clears_fp = starts_with(entry, {0x31, 0xed}) || starts_with(entry, {0x48, 0x31, 0xed}) ||
                         starts_with(entry, {0xf3, 0x0f, 0x1e, 0xfa, 0x31, 0xed});
  bool has_called = false;
  uint64_t size = 0;
  while (size < max_size) {
    const Instruction instruction = decode(site.file, site.before(distance - size));
    size += instruction.length;
    const bool lowers_sp = std::ranges::any_of(instruction.operations(), [](const Operation& operation) {
      return operation.subject == Role::stack_pointer && operation.offset < 0;
    });
    if (instruction.flow == Flow::return_to_caller || (lowers_sp && !has_called && !clears_fp)) return false;
    if (instruction.flow == Flow::call && clears_fp) return distance < size + (site.is_interrupted ? 0 : 1);
    has_called = has_called || instruction.flow == Flow::call;
    if (!instruction.falls_through() || instruction.flow == Flow::branch) break;
  }
  return has_called && distance < size;
}

/// Two threads run the end of `clone` on different stacks, so no table can describe it.
/// glibc: syscall; test %rax, %rax; jl error; je child; ret
/// musl:  syscall; test %eax, %eax; jne parent; xor %ebp, %ebp; pop %rdi
bool is_after_clone(const Site& site) {
  return site.is_interrupted &&
         (is_within(site, {2, 5, 7}, {0x0f, 0x05, 0x48, 0x85, 0xc0, 0x7c, any_byte, 0x74, 0x01, 0xc3}) ||
          is_within(site, {2, 4}, {0x0f, 0x05, 0x85, 0xc0, 0x75, any_byte, 0x31, 0xed, 0x5f}));
}

/// musl's `vfork` keeps its return address from the child, which shares its stack:
/// pop %rdx; mov $SYS_vfork, %eax; syscall; push %rdx
bool is_in_vfork(const Site& site) {
  return site.is_interrupted && is_within(site, {1, 6, 8}, {0x5a, 0xb8, 58, 0, 0, 0, 0x0f, 0x05, 0x52});
}

FrameRules rules_in_vfork() {
  FrameRules rules = x86_64_abi.plain_rules(rsp, 0);
  rules.row.registers[rip] = RegisterRule(RegisterRule::Kind::in_register, rdx);
  return rules;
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
  if (is_in_vfork(site)) return rules_in_vfork();
  if (is_goroutine_root(site) || is_go_thread_root(site) || is_context_root(site) || is_musl_thread_root(site) ||
      is_entry_code(site)) {
    return x86_64_abi.root_rules();
  }
  return std::nullopt;
}

bool switches_stacks(const elf::ElfFile& file, LinkAddress start, uint64_t size) {
  for (uint64_t offset = 0; offset < size;) {
    const Instruction instruction = decode(file, LinkAddress{raw(start) + offset});
    if (instruction.flow == Flow::invalid) break;
    offset += instruction.length;
    for (const Operation& operation : instruction.operations()) {
      if (operation.subject != Role::stack_pointer || operation.kind == Operation::Kind::store) continue;
      if (operation.kind == Operation::Kind::load || operation.base != Role::stack_pointer) return true;
    }
  }
  return false;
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
    .instruction_alignment = 1,
    .call_lengths = x86_64::call_lengths,
    .recognize = x86_64::recognize,
    .decode = x86_64::decode,
    .switches_stacks = x86_64::switches_stacks,
};

}  // namespace scorch::unwind
