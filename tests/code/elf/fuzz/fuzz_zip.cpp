// The input is a zip file.
#include "code/elf/file_parts.h"
#include "code/elf/zip_archive.h"

namespace scorch {

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  for (size_t offset = 0; offset < size; offset += size / 8 + 1) {
    const Bytes member = elf::stored_member_at({data, size}, FileOffset{offset}).value_or(Bytes());
    const auto headers = elf::read_elf_headers(member);
    if (!headers) continue;
    for (const elf::FilePart part : elf::file_parts) {
      elf::bytes_of_part(member, *headers, part);
    }
  }
  return 0;
}

}  // namespace scorch
