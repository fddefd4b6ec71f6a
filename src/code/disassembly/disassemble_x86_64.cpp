#include <Zydis/Zydis.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>
#include <string_view>
#include <utility>

#include "code/disassembly/disassembler.h"

namespace scorch::disassembly {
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

std::string_view size_suffix(const ZydisDecodedOperand& operand) {
  switch (operand.size) {
    case 8:
      return "b";
    case 16:
      return "w";
    case 32:
      return "l";
    default:
      return "q";
  }
}

/// Zydis's AT&T style keeps some of Intel's names, omits the size of a lone memory operand, and gives vector
/// instructions suffixes that no assembler knows.
std::string att_mnemonic(std::string_view formatted, ZydisMnemonic mnemonic,
                         std::span<const ZydisDecodedOperand> operands) {
  constexpr std::array<std::pair<ZydisMnemonic, std::string_view>, 4> renamed{{{ZYDIS_MNEMONIC_CWDE, "cwtl"},
                                                                               {ZYDIS_MNEMONIC_CDQE, "cltq"},
                                                                               {ZYDIS_MNEMONIC_CDQ, "cltd"},
                                                                               {ZYDIS_MNEMONIC_CQO, "cqto"}}};
  constexpr std::array sized{ZYDIS_MNEMONIC_INC,  ZYDIS_MNEMONIC_DEC, ZYDIS_MNEMONIC_NEG,
                             ZYDIS_MNEMONIC_NOT,  ZYDIS_MNEMONIC_MUL, ZYDIS_MNEMONIC_IMUL,
                             ZYDIS_MNEMONIC_IDIV, ZYDIS_MNEMONIC_DIV, ZYDIS_MNEMONIC_NOP};
  for (const auto& [theirs, usual] : renamed) {
    if (mnemonic == theirs) return std::string(usual);
  }
  const std::string_view plain = ZydisMnemonicGetString(mnemonic);
  if (mnemonic == ZYDIS_MNEMONIC_MOVZX || mnemonic == ZYDIS_MNEMONIC_MOVSX || mnemonic == ZYDIS_MNEMONIC_MOVSXD) {
    return fmt::format("{}{}{}", plain.substr(0, 4), size_suffix(operands[1]), size_suffix(operands[0]));
  }
  if (operands.size() == 1 && operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY &&
      std::ranges::count(sized, mnemonic) > 0) {
    return fmt::format("{}{}", plain, size_suffix(operands[0]));
  }
  const bool on_vectors = std::ranges::any_of(operands, [](const ZydisDecodedOperand& operand) {
    return operand.type == ZYDIS_OPERAND_TYPE_REGISTER && operand.reg.value >= ZYDIS_REGISTER_XMM0 &&
           operand.reg.value <= ZYDIS_REGISTER_ZMM31;
  });
  // Only a conversion needs a suffix to tell how much it reads.
  return std::string(on_vectors && plain.find("cvt") == std::string_view::npos ? plain : formatted);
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
    // The register that a long nop encodes would make it look like a store.
    if (instruction_.mnemonic == ZYDIS_MNEMONIC_NOP && instruction_.operand_count_visible > 1) {
      instruction_.operand_count_visible = 1;
    }
    add_text(result);
    add_addresses(result);
    return result;
  }

 private:
  std::span<const ZydisDecodedOperand> visible_operands() const {
    return std::span(operands_).first(instruction_.operand_count_visible);
  }

  std::string usual_mnemonic(const char* text) const {
    const bool is_att = syntax_ == Syntax::att;
    return with_usual_condition(is_att ? att_mnemonic(text, instruction_.mnemonic, visible_operands()) : text);
  }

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
        result.mnemonic += past_mnemonic ? usual_mnemonic(text) : text;
      } else if (type != ZYDIS_TOKEN_WHITESPACE || !result.operands.empty()) {
        result.operands += text;
      }
    }
  }

  void add_addresses(DecodedInstruction& result) const {
    for (const ZydisDecodedOperand& operand : visible_operands()) {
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

}  // namespace scorch::disassembly
