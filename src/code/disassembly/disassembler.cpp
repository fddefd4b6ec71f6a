#include "code/disassembly/disassembler.h"

namespace scorch::disassembly {

Result<std::vector<DecodedInstruction>> disassemble(Architecture architecture, Bytes code, LinkAddress address,
                                                    Syntax syntax) {
  if (architecture == Architecture::x86_64) return disassemble_x86_64(code, address, syntax);
  if (architecture == Architecture::aarch64) return disassemble_aarch64(code, address);
  return fail("only x86-64 and AArch64 code can be disassembled.");
}

}  // namespace scorch::disassembly
