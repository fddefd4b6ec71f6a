#include "sources/runtimes/hotspot/interpreter.h"

#include <array>

#include "code/unwind/x86_64.h"
#include "code/unwind/x86_64_encoding.h"

namespace scorch::runtimes::hotspot {
namespace {

namespace x86 = unwind::x86_64;

/// By the number that an instruction has for the register.
constexpr std::array<uint8_t, 16> dwarf_numbers = {x86::rax, x86::rcx, x86::rdx, x86::rbx, x86::rsp, x86::rbp,
                                                   x86::rsi, x86::rdi, x86::r8,  x86::r9,  x86::r10, x86::r11,
                                                   x86::r12, x86::r13, x86::r14, x86::r15};

/// The entry of a method lasts until `push rax; push rbp; mov rbp, rsp`. That of an intrinsic builds no frame at all.
FramelessStretch entry_in(Bytes codelet, uint64_t address) {
  constexpr std::array<uint8_t, 5> builds_frame = {0x50, 0x55, 0x48, 0x8b, 0xec};
  const size_t found = as_text(codelet).find(as_text(builds_frame));
  const size_t length = found == std::string_view::npos ? codelet.size() : found + builds_frame.size();
  return {address, address + length, true, x86::rax, x86::r13};
}

/// An exit is `leave; pop RETURN; mov rsp, CALLER_SP`, and a few instructions later a jump through a register.
std::optional<FramelessStretch> exit_at(Bytes code, uint64_t address) {
  constexpr uint8_t leave = 0xc9;
  constexpr uint8_t pop = 0x58;
  constexpr uint8_t move = 0x8b;
  constexpr int longest_exit = 10;
  if (code[0] != leave) return std::nullopt;
  const auto first = x86::split_instruction(code.subspan(1));
  if (!first || first->map != x86::Fields::plain || (first->opcode & ~7) != pop) return std::nullopt;
  size_t position = 1 + first->length;
  const auto second = x86::split_instruction(code.subspan(position));
  if (!second || second->opcode != move || second->is_memory || dwarf_numbers[second->reg & 15] != x86::rsp)
    return std::nullopt;

  for (int count = 0; count < longest_exit; ++count) {
    const unwind::Instruction instruction = x86::decode_bytes(code.subspan(position));
    position += instruction.length;
    if (instruction.flow == unwind::Flow::indirect_jump) {
      return FramelessStretch{address + 1, address + position, false, dwarf_numbers[first->rm & 15],
                              dwarf_numbers[second->rm & 15]};
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<FramelessStretch> find_frameless_stretches(const Blob& interpreter, const VmMemory& memory,
                                                       const Layout& layout) {
  std::vector<FramelessStretch> stretches;
  const uint64_t queue = memory.word(layout.statics.interpreter_code);
  uint64_t address = memory.word(queue + layout.stub_queue.buffer);
  const uint64_t end = address + memory.structure(queue + layout.stub_queue.end, 4).at<uint32_t>(0);
  while (address < end) {
    const uint64_t offset = address - interpreter.start;
    const Bytes codelet =
        interpreter.between(address, address + interpreter.copy.at<uint32_t>(offset + layout.codelet.size));
    const std::string description = memory.c_string(interpreter.copy.word(offset + layout.codelet.description));
    if (codelet.empty() || description.empty()) return {};

    if (description.find("method entry point") != std::string::npos) stretches.push_back(entry_in(codelet, address));
    for (size_t position = 0; position < codelet.size(); ++position) {
      if (const auto exit = exit_at(codelet.subspan(position), address + position)) stretches.push_back(*exit);
    }
    address += codelet.size();
  }
  return stretches;
}

}  // namespace scorch::runtimes::hotspot
