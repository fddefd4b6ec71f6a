// A process of one binary and some JIT code, which the tests and the fuzzer share.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "code/unwind/blocked_walk.h"
#include "code/unwind/walker.h"

namespace scorch::unwind {

class FlatProcess : public CodeMap {
 public:
  static constexpr uint64_t file_start = 0x5500'0000;
  static constexpr uint64_t jit_start = 0x6600'0000;
  static constexpr uint64_t stack_start = 0x7700'0000;

  explicit FlatProcess(const elf::ElfFile& file) : file_size_(file.image().size()), rules_(file) {}

  CodeRegion region_at(RuntimeAddress address) override {
    const process::Mapping file = {file_start, file_start + file_size_, file_start, ModuleId{2}, true};
    const process::Mapping jit = {jit_start, jit_start + 0x1000, 0, ModuleId{3}, true};
    if (file.contains(address)) return {file, &rules_};
    return jit.contains(address) ? CodeRegion{jit} : CodeRegion{};
  }

 private:
  uint64_t file_size_;
  FileRules rules_;
};

/// A sample with its binary. As bytes it is the fuzzer's input: the fields in this order, the stack after its size.
struct FlatSample {
  uint8_t abi = PERF_SAMPLE_REGS_ABI_64;
  /// By bit of `sample_regs_user`.
  std::array<uint64_t, 33> registers{};
  ByteBuffer stack;
  ByteBuffer binary;

  static FlatSample from_bytes(Bytes bytes) {
    ByteCursor cursor(bytes);
    FlatSample sample = {.abi = cursor.u8(), .registers = cursor.read<decltype(registers)>()};
    const Bytes stack = cursor.bytes(cursor.u16());
    sample.stack.assign(stack.begin(), stack.end());
    sample.binary.assign(cursor.rest().begin(), cursor.rest().end());
    return sample;
  }

  ByteBuffer to_bytes() const {
    ByteBuffer bytes;
    ByteWriter writer(bytes);
    writer.u8(abi);
    writer.write(registers);
    writer.u16(static_cast<uint16_t>(stack.size()));
    writer.bytes(stack);
    writer.bytes(binary);
    return bytes;
  }

  records::SampledRegisters sampled_registers() const {
    return {abi, (uint64_t{1} << registers.size()) - 1, Words(std::span(registers))};
  }

  /// The stack as BPF would have copied it from `start` on, if pages had `page_size` bytes.
  std::vector<StackPiece> pieces(uint64_t start, size_t page_size) const {
    std::vector<StackPiece> found;
    for (size_t offset = 0; offset < stack.size(); offset += page_size) {
      found.push_back({start + offset, Bytes(stack).subspan(offset, std::min(page_size, stack.size() - offset))});
    }
    return found;
  }

  /// What must hold for any input, whole or in pieces: every caller is in code, the walk ends in time, and a warm cache
  /// gives the same.
  bool walks_soundly() const {
    const auto file = elf::ElfFile::from_bytes(binary, "input");
    if (!file || abi_of((*file)->architecture()) == nullptr) return true;
    FlatProcess process(**file);
    RuleCache cache;
    const auto is_sound = [&](Bytes top, const OtherStacks& others, size_t most_frames) {
      const auto walk = [&](std::vector<uint64_t>& frames) {
        return walk_stack(*abi_of((*file)->architecture()), sampled_registers(), top, process, cache, frames, others);
      };
      std::vector<uint64_t> cold;
      std::vector<uint64_t> warm;
      if (walk(cold) != walk(warm) || cold != warm || cold.size() > most_frames) return false;
      for (size_t index = 1; index < cold.size(); ++index) {
        if (!process.region_at(RuntimeAddress{cold[index] - 1}).mapping.executable) return false;
      }
      return true;
    };

    const Abi& file_abi = *abi_of((*file)->architecture());
    const uint64_t pc = by_dwarf_number(file_abi, sampled_registers()).get(file_abi.program_counter).value_or(0);
    std::vector<uint64_t> blocked;
    walk_blocked_stack(file_abi, FlatProcess::stack_start, pc, stack, process, cache, blocked);
    if (blocked.size() > 2 * stack.size() + 3) return false;

    const std::vector<StackPiece> copy = pieces(FlatProcess::stack_start, 256);
    const Words words(std::span{registers});
    return is_sound(stack, {}, 2 * stack.size() + 3) &&
           is_sound({}, {.pieces = copy, .goroutine = words, .frame_pointer_callers = words}, 1 << 15);
  }
};

}  // namespace scorch::unwind
