// Everything that the walker needs to know about an architecture.
#pragma once

#include <optional>
#include <span>

#include "code/cfi/frame_rules.h"
#include "code/elf/elf_file.h"
#include "code/unwind/instruction.h"

namespace scorch::unwind {

/// How a walk came to an instruction.
enum class Arrival : uint8_t {
  /// A sample or a signal stopped the thread there.
  interrupted,
  /// It is a return address, by the callee's unwind table.
  returned,
  /// It seems to be a return address, by a frame pointer or by the callee's instructions.
  guessed,
};

/// The next instruction that a frame will run.
struct Site {
  const elf::ElfFile& file;
  LinkAddress address;
  bool is_interrupted;

  /// The file's bytes, starting `back` bytes before the instruction.
  Bytes code(uint64_t back = 0) const { return file.bytes_at(before(back)); }
  LinkAddress before(uint64_t bytes) const { return LinkAddress{raw(address) - bytes}; }
};

struct Abi {
  static constexpr uint8_t no_register = UINT8_MAX;
  /// The stack pointer is a multiple of this just before a call.
  static constexpr int stack_alignment = 16;

  Architecture architecture;
  /// DWARF numbers.
  uint8_t stack_pointer;
  uint8_t frame_pointer;
  uint8_t program_counter;
  /// `no_register` where a call pushes its return address.
  uint8_t link_register;
  /// The DWARF number for each bit of `sample_regs_user`, or `no_register`.
  std::span<const uint8_t> sampled_registers;
  /// The widths that an address may have, widest first, where the bits above it can hold a signature.
  std::span<const uint8_t> signed_address_bits;
  /// Whether the saved frame pointer and return address are the top two words of a frame, so that finding them also
  /// gives the caller's stack pointer.
  bool frame_record_is_at_top;
  /// Whether code without frame records leaves the register alone, so that zero in it marks the root.
  bool frame_pointer_is_reserved;
  /// Whether the frame records of its 32-bit programs have one layout.
  bool follows_32_bit_records;
  /// Every instruction starts at a multiple of this.
  uint8_t instruction_alignment;
  /// The lengths that a call can have, the most common first.
  std::span<const uint8_t> call_lengths;

  /// Rules for code that is known by its bytes, such as the return from a signal handler or a program's entry.
  std::optional<cfi::FrameRules> (*recognize)(const Site& site);
  Instruction (*decode)(const elf::ElfFile& file, LinkAddress address);
  /// Whether a function of Go's moves to another stack, which its compiled code never does.
  bool (*switches_stacks)(const elf::ElfFile& file, LinkAddress start, uint64_t size);

  /// The call that returns to `site`, if there is one.
  std::optional<Instruction> call_before(const Site& site) const;

  /// CFA = base + cfa_offset, with the return address where a call leaves it.
  cfi::FrameRules plain_rules(uint8_t base, int64_t cfa_offset) const;
  cfi::FrameRules root_rules() const;
  /// For a signal frame. `saved` are the DWARF numbers of the words from `offset` bytes above the stack pointer on.
  cfi::FrameRules signal_rules(int64_t offset, std::span<const uint8_t> saved) const;
};

extern const Abi x86_64_abi;
extern const Abi aarch64_abi;

/// Null where unwinding is not supported.
const Abi* abi_of(Architecture architecture);

}  // namespace scorch::unwind
