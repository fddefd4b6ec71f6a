// Divides an ELF file by what a profiler needs its bytes for.
#pragma once

#include <array>
#include <vector>

#include "code/elf/elf_headers.h"

namespace scorch::elf {

/// Large sections of the program's own data belong to no part.
enum class FilePart : uint8_t {
  /// Headers, symbols, unwind tables and every small section.
  names,
  /// Instructions, for annotation and for unwinding where the tables have no rule.
  code,
  /// DWARF.
  lines,
};
/// The most needed comes first.
inline constexpr std::array file_parts = {FilePart::names, FilePart::code, FilePart::lines};

bool holds_lines(const SectionHeader& section);
std::vector<Bytes> bytes_of_part(Bytes image, const ElfHeaders& headers, FilePart part);

}  // namespace scorch::elf
