// The input is an ELF file, whose Go table is searched for and read.
#include "code/symbols/go_table.h"
#include "code/symbols/signal_trampoline.h"

namespace scorch {

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto file = elf::ElfFile::from_bytes(ByteBuffer(data, data + size), "input");
  if (!file) return 0;
  symbols::signal_trampoline_at(**file, raw((*file)->entry_point()));
  const std::optional<symbols::GoTable> table = symbols::GoTable::find(**file);
  if (!table) return 0;
  std::vector<symbols::SourceFrame> frames;
  for (const symbols::Symbol& function : table->functions()) {
    table->function_at(function.start);
    table->frame_at(function.start + function.size / 2);
    frames.clear();
    table->append_source(function.start + function.size / 2, frames);
  }
  return 0;
}

}  // namespace scorch
