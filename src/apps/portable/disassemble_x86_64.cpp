// Stands in for code/disassembly/disassemble_x86_64.cpp with Capstone, since Debian has no static Zydis.
#include <capstone/capstone.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <mutex>
#include <new>
#include <span>

#include "code/disassembly/disassembler.h"
#include "code/unwind/x86_64_encoding.h"

namespace scorch::disassembly {
namespace {

/// Capstone lacks many recent instructions, above all of AVX-512. They all have opcodes beyond the first table, and the
/// unwinder knows their sizes. Zero for any other bytes.
size_t size_of_extension(Bytes code) {
  const auto fields = unwind::x86_64::split_instruction(code);
  return fields && fields->map != unwind::x86_64::Fields::plain ? fields->length : 0;
}

DecodedInstruction as_data(Bytes bytes, LinkAddress address) {
  return {.address = address,
          .size = static_cast<uint32_t>(bytes.size()),
          .mnemonic = ".byte",
          .operands = fmt::format("{:#04x}", fmt::join(bytes, ","))};
}

class CapstoneDecoder {
 public:
  explicit CapstoneDecoder(Syntax syntax) {
    // The architecture is linked in, so only memory can be lacking.
    if (cs_open(CS_ARCH_X86, CS_MODE_64, &handle_) != CS_ERR_OK) throw std::bad_alloc();
    cs_option(handle_, CS_OPT_SYNTAX, syntax == Syntax::att ? CS_OPT_SYNTAX_ATT : CS_OPT_SYNTAX_INTEL);
    cs_option(handle_, CS_OPT_DETAIL, CS_OPT_ON);
    instruction_ = cs_malloc(handle_);
    if (instruction_ == nullptr) throw std::bad_alloc();
  }
  CapstoneDecoder(const CapstoneDecoder&) = delete;
  CapstoneDecoder& operator=(const CapstoneDecoder&) = delete;
  ~CapstoneDecoder() {
    cs_free(instruction_, 1);
    cs_close(&handle_);
  }

  DecodedInstruction decode(Bytes code, LinkAddress address) {
    const uint8_t* bytes = code.data();
    size_t size = code.size();
    uint64_t next = raw(address);
    const bool decoded = cs_disasm_iter(handle_, &bytes, &size, &next, instruction_);

    // A wrong size would also garble the instructions that follow.
    const size_t extension = size_of_extension(code);
    if (extension > 0 && (!decoded || instruction_->size != extension)) {
      DecodedInstruction unknown = as_data(code.first(extension), address);
      unknown.operands += "  # unknown to the portable build";
      return unknown;
    }
    return decoded ? last_decoded() : as_data(code.first(1), address);
  }

 private:
  DecodedInstruction last_decoded() const {
    DecodedInstruction result{.address = LinkAddress{instruction_->address},
                              .size = instruction_->size,
                              .mnemonic = instruction_->mnemonic,
                              .operands = instruction_->op_str};
    const cs_x86& details = instruction_->detail->x86;
    for (const cs_x86_op& operand : std::span(details.operands, details.op_count)) {
      if (operand.type == X86_OP_IMM && cs_insn_group(handle_, instruction_, CS_GRP_BRANCH_RELATIVE)) {
        result.target = LinkAddress{static_cast<uint64_t>(operand.imm)};
        result.operands = fmt::format("{:#x}", raw(*result.target));
      } else if (operand.type == X86_OP_MEM && operand.mem.base == X86_REG_RIP) {
        result.reference = LinkAddress{raw(result.address) + result.size + operand.mem.disp};
      }
    }
    return result;
  }

  csh handle_ = 0;
  cs_insn* instruction_ = nullptr;
};

}  // namespace

std::vector<DecodedInstruction> disassemble_x86_64(Bytes code, LinkAddress address, Syntax syntax) {
  // Capstone 4 sorts global tables when it first needs them, without a lock.
  static std::mutex capstone_tables;
  const std::scoped_lock lock(capstone_tables);

  CapstoneDecoder decoder(syntax);
  std::vector<DecodedInstruction> instructions;
  for (size_t offset = 0; offset < code.size(); offset += instructions.back().size) {
    instructions.push_back(decoder.decode(code.subspan(offset), LinkAddress{raw(address) + offset}));
  }
  return instructions;
}

}  // namespace scorch::disassembly
