#include "code/dwarf/sections.h"

#include <string>

#include "code/elf/elf_file.h"

namespace scorch::dwarf {

Bytes Sections::fetch(SectionKind kind) const {
  constexpr std::array<std::string_view, section_kind_count> names = {
      ".debug_info",     ".debug_abbrev",      ".debug_aranges", ".debug_line",   ".debug_str",
      ".debug_line_str", ".debug_str_offsets", ".debug_addr",    ".debug_ranges", ".debug_rnglists"};
  const auto index = static_cast<size_t>(kind);
  const std::optional<elf::Section> section = file_.section(std::string(names[index]) + (split_ ? ".dwo" : ""));
  if (!section) return {};

  const Slice& slice = slices_[index];
  ByteCursor cursor(section->bytes);
  cursor.seek(slice.offset);
  return slice.size == UINT64_MAX ? cursor.rest() : cursor.bytes(slice.size);
}

}  // namespace scorch::dwarf
