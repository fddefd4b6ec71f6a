#include <Zydis/Zydis.h>
#include <fmt/core.h>

#include <array>
#include <string_view>
#include <utility>

#include "binary/disassembler.h"

namespace scorch::binary {
namespace {

/// Zydis picks other synonyms for the conditions than compilers and objdump do.
std::string with_usual_condition(std::string mnemonic) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> synonyms = {
      {{"z", "e"}, {"nz", "ne"}, {"nb", "ae"}, {"nbe", "a"}, {"nl", "ge"}, {"nle", "g"}}};
  for (const std::string_view stem : {"j", "set", "cmov"}) {
    if (!mnemonic.starts_with(stem)) continue;
    for (const auto& [theirs, usual] : synonyms) {
      if (mnemonic.substr(stem.size()) == theirs) return fmt::format("{}{}", stem, usual);
    }
  }
  return mnemonic;
}

class X86Decoder {
 public:
  explicit X86Decoder(Syntax syntax) : syntax_(syntax) {
    ZydisDecoderInit(&decoder_, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisFormatterInit(&formatter_, syntax == Syntax::att ? ZYDIS_FORMATTER_STYLE_ATT : ZYDIS_FORMATTER_STYLE_INTEL);
    for (const ZydisFormatterProperty padding :
         {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_FORMATTER_PROP_ADDR_PADDING_RELATIVE,
          ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_FORMATTER_PROP_IMM_PADDING}) {
      ZydisFormatterSetProperty(&formatter_, padding, ZYDIS_PADDING_DISABLED);
    }
    ZydisFormatterSetProperty(&formatter_, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    ZydisFormatterSetProperty(&formatter_, ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE);
  }

  DecodedInstruction decode(Bytes code, LinkAddress address) {
    DecodedInstruction result{.address = address, .size = 1};
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder_, code.data(), code.size(), &instruction_, operands_.data()))) {
      result.mnemonic = ".byte";
      result.operands = fmt::format("{:#04x}", code[0]);
      return result;
    }
    result.size = instruction_.length;
    add_text(result);
    add_addresses(result);
    return result;
  }

 private:
  void add_text(DecodedInstruction& result) const {
    std::array<char, 1024> buffer{};
    const ZydisFormatterToken* token = nullptr;
    ZyanStatus status = ZydisFormatterTokenizeInstruction(&formatter_, &instruction_, operands_.data(),
                                                          instruction_.operand_count_visible, buffer.data(),
                                                          buffer.size(), raw(result.address), &token, nullptr);
    bool past_mnemonic = false;
    for (; ZYAN_SUCCESS(status); status = ZydisFormatterTokenNext(&token)) {
      ZydisTokenType type = ZYDIS_TOKEN_INVALID;
      ZyanConstCharPointer text = "";
      ZydisFormatterTokenGetValue(token, &type, &text);
      if (!past_mnemonic) {
        past_mnemonic = type == ZYDIS_TOKEN_MNEMONIC;
        result.mnemonic += past_mnemonic ? with_usual_condition(text) : text;
      } else if (type != ZYDIS_TOKEN_WHITESPACE || !result.operands.empty()) {
        result.operands += text;
      }
    }
  }

  void add_addresses(DecodedInstruction& result) const {
    for (const ZydisDecodedOperand& operand : std::span(operands_).first(instruction_.operand_count_visible)) {
      const bool is_target = operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand.imm.is_relative != 0;
      const bool is_reference = operand.type == ZYDIS_OPERAND_TYPE_MEMORY && operand.mem.base == ZYDIS_REGISTER_RIP;
      ZyanU64 absolute = 0;
      if ((is_target || is_reference) &&
          ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&instruction_, &operand, raw(result.address), &absolute))) {
        (is_target ? result.target : result.reference) = LinkAddress{absolute};
      }
    }
    const bool branches = instruction_.mnemonic == ZYDIS_MNEMONIC_CALL || instruction_.mnemonic == ZYDIS_MNEMONIC_JMP;
    if (syntax_ == Syntax::att && branches && !result.target && !result.operands.starts_with('*')) {
      result.operands.insert(0, "*");
    }
  }

  Syntax syntax_;
  ZydisDecoder decoder_{};
  ZydisFormatter formatter_{};
  ZydisDecodedInstruction instruction_{};
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands_{};
};

/// Assemblers write `fwait` and the x87 instruction after it as one, such as `fstcw`.
bool starts_with_waiting_x87(Bytes code) {
  return code.size() > 1 && code[0] == 0x9b && code[1] >= 0xd8 && code[1] <= 0xdf;
}

}  // namespace

std::vector<DecodedInstruction> disassemble_x86_64(Bytes code, LinkAddress address, Syntax syntax) {
  X86Decoder decoder(syntax);
  std::vector<DecodedInstruction> instructions;
  for (size_t offset = 0; offset < code.size(); offset += instructions.back().size) {
    const size_t skipped = starts_with_waiting_x87(code.subspan(offset)) ? 1 : 0;
    DecodedInstruction& added = instructions.emplace_back(
        decoder.decode(code.subspan(offset + skipped), LinkAddress{raw(address) + offset + skipped}));
    if (skipped > 0) {
      added.address = LinkAddress{raw(address) + offset};
      added.size += 1;
      added.mnemonic.insert(0, "fwait; ");
    }
  }
  return instructions;
}

}  // namespace scorch::binary
