// The input is an ELF file.
#include "code/dwarf/source_index.h"
#include "code/store/binary_store.h"

namespace scorch {

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto file = elf::ElfFile::from_bytes(ByteBuffer(data, data + size), "/nonexistent/program");
  const elf::SectionHeader* text = file ? (*file)->find_section(".text") : nullptr;
  if (text == nullptr) return 0;

  store::BinaryStore store;
  const dwarf::SourceIndex index(**file, store);
  std::vector<dwarf::SourcePlace> frames;
  for (uint64_t offset = 0; offset < 1024; offset += 23) {
    index.append_frames(LinkAddress{text->address + offset}, frames);
    index.declaration_at(LinkAddress{text->address + offset});
  }
  return 0;
}

}  // namespace scorch
