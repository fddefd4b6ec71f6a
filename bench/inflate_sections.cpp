// Inflates sections of a 64-bit ELF file with libdeflate, one after the other, and keeps them until it ends. That is
// the least that any reader of compressed DWARF has to do, and none of scorch's own inflating takes part.
//
//   inflate_sections FILE SECTION...
#include <elf.h>
#include <libdeflate.h>
#include <sys/mman.h>

#include "code/elf/elf_file.h"

namespace scorch {
namespace {

Result<> inflate_sections(const std::vector<std::string>& arguments) {
  if (arguments.size() < 2) return fail("usage: inflate_sections FILE SECTION...");
  SCORCH_ASSIGN(FileDescriptor descriptor, open_regular_file(arguments[0]));
  SCORCH_ASSIGN(const auto file, elf::ElfFile::open(std::move(descriptor), arguments[0]));
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  std::vector<std::unique_ptr<uint8_t[]>> outputs;
  for (const std::string& name : std::span(arguments).subspan(1)) {
    const elf::SectionHeader* section = file->find_section(name);
    if (section == nullptr || (section->flags & SHF_COMPRESSED) == 0) return fail("there is no compressed {}", name);
    const Bytes stored = file->image().subspan(section->offset, section->size);
    const size_t size = load_unaligned<Elf64_Chdr>(stored.data()).ch_size;
    const Bytes input = stored.subspan(sizeof(Elf64_Chdr));
    uint8_t* output = outputs.emplace_back(std::make_unique_for_overwrite<uint8_t[]>(size)).get();
    if (libdeflate_zlib_decompress(inflater.get(), input.data(), input.size(), output, size, nullptr) != 0) {
      return fail("cannot inflate {}", name);
    }
    // The file's own pages should not count towards the peak.
    madvise(const_cast<uint8_t*>(file->image().data()), file->image().size(), MADV_DONTNEED);
  }
  return {};
}

}  // namespace
}  // namespace scorch

int main(int argc, char** argv) {
  const scorch::Result<> done = scorch::inflate_sections({argv + 1, argv + argc});
  if (!done) fmt::print(stderr, "{}\n", done.error().message);
  return done ? 0 : 1;
}
