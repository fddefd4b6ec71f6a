#include <capstone/capstone.h>
#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "base/shared_library.h"
#include "base/text.h"
#include "code/disassembly/disassembler.h"

namespace scorch::disassembly {
namespace {

/// Its tables take milliseconds to relocate, which commands that disassemble nothing must not pay.
struct Capstone {
  decltype(&cs_open) open = nullptr;
  decltype(&cs_close) close = nullptr;
  decltype(&cs_disasm) decode = nullptr;
  decltype(&cs_free) release = nullptr;
};

std::optional<Capstone> load_capstone() {
  const SharedLibrary shared(fmt::format("libcapstone.so.{}", CS_API_MAJOR).c_str());
  Capstone library;
  const bool whole = shared.bind(library.open, "cs_open") && shared.bind(library.close, "cs_close") &&
                     shared.bind(library.decode, "cs_disasm") && shared.bind(library.release, "cs_free");
  return whole ? std::optional(library) : std::nullopt;
}

bool is_direct_branch(uint32_t word) {
  const bool unconditional = (word & 0x7c000000) == 0x14000000;  // b, bl
  const bool conditional = (word & 0xff000000) == 0x54000000;    // b.cond
  const bool on_register = (word & 0x7c000000) == 0x34000000;    // cbz, cbnz, tbz, tbnz
  return unconditional || conditional || on_register;
}

/// Capstone writes the target last, as "#0x1234".
void take_target(DecodedInstruction& instruction) {
  const size_t mark = instruction.operands.rfind('#');
  if (mark == std::string::npos) return;
  const auto target = parse_integer<uint64_t>(std::string_view(instruction.operands).substr(mark + 1), 0);
  if (!target) return;
  instruction.target = LinkAddress{*target};
  instruction.operands = fmt::format("{}{:#x}", instruction.operands.substr(0, mark), *target);
}

DecodedInstruction decode_word(const Capstone& library, csh handle, Bytes bytes, LinkAddress address) {
  DecodedInstruction result{.address = address, .size = static_cast<uint32_t>(bytes.size())};
  // Instructions are little-endian whatever the data is.
  const uint32_t word = ByteCursor(bytes, std::endian::native == std::endian::big).u32();
  cs_insn* decoded = nullptr;
  if (library.decode(handle, bytes.data(), bytes.size(), raw(address), 1, &decoded) == 0) {
    result.mnemonic = bytes.size() == 4 ? ".inst" : ".byte";
    result.operands = bytes.size() == 4 ? fmt::format("{:#010x}", word) : fmt::format("{:#04x}", bytes[0]);
    return result;
  }
  result.mnemonic = decoded->mnemonic;
  result.operands = decoded->op_str;
  library.release(decoded, 1);
  if (is_direct_branch(word)) take_target(result);
  return result;
}

}  // namespace

Result<std::vector<DecodedInstruction>> disassemble_aarch64(Bytes code, LinkAddress address) {
  static const std::optional<Capstone> library = load_capstone();
  csh handle = 0;
  if (!library || library->open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &handle) != CS_ERR_OK) {
    return fail("AArch64 code needs Capstone. Install libcapstone{}.", CS_API_MAJOR);
  }
  const std::unique_ptr<csh, decltype(library->close)> closer(&handle, library->close);

  std::vector<DecodedInstruction> instructions;
  for (size_t offset = 0; offset < code.size(); offset += instructions.back().size) {
    const Bytes bytes = code.subspan(offset, code.size() - offset >= 4 ? 4 : 1);
    instructions.push_back(decode_word(*library, handle, bytes, LinkAddress{raw(address) + offset}));
  }
  return instructions;
}

}  // namespace scorch::disassembly
