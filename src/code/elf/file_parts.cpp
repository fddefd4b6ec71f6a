#include "code/elf/file_parts.h"

#include <elf.h>

#include <algorithm>
#include <optional>

namespace scorch::elf {
namespace {

std::optional<FilePart> part_of_section(const SectionHeader& section, bool is_go, bool is_python) {
  constexpr uint64_t small_section_size = 64 << 10;
  if (holds_lines(section)) return FilePart::lines;
  if (section.size <= small_section_size || section.name.find("plt") != std::string_view::npos) return FilePart::names;
  if ((section.flags & SHF_EXECINSTR) != 0) return FilePart::code;
  if (section.type != SHT_PROGBITS) return FilePart::names;

  // Go's function table is among its read-only data, and not always in a section of its own. The runtime's
  // description of the program, without which the table cannot be read, is in `.noptrdata` before Go 1.26.
  const bool may_name_go = is_go && ((section.flags & SHF_WRITE) == 0 || section.name.starts_with(".data.rel.ro") ||
                                     section.name == ".noptrdata");
  const bool is_table = section.name.find("_frame") != std::string_view::npos || section.name == ".gnu_debugdata";
  // CPython keeps its version in the first of these, and the layout of its frames in the second.
  const bool describes_python = is_python && (section.name == ".rodata" || section.name == ".PyRuntime");
  return may_name_go || describes_python || is_table ? std::optional(FilePart::names) : std::nullopt;
}

}  // namespace

bool holds_lines(const SectionHeader& section) {
  return (section.name.starts_with(".debug_") || section.name.starts_with(".zdebug_")) &&
         !section.name.ends_with("_frame");
}

std::vector<Bytes> bytes_of_part(Bytes image, const ElfHeaders& headers, FilePart part) {
  const bool is_go = std::ranges::any_of(headers.sections, [](const SectionHeader& section) {
    return section.name == ".go.buildinfo" || section.name == ".note.go.buildid";
  });
  const bool is_python = std::ranges::count(headers.sections, ".PyRuntime", &SectionHeader::name) != 0;
  std::vector<Bytes> own;
  std::vector<Bytes> others;
  for (const SectionHeader& section : headers.sections) {
    const Bytes bytes = section.type == SHT_NOBITS ? Bytes() : bytes_within(image, section.offset, section.size);
    if (bytes.empty()) continue;
    // Where variables live is a large share of DWARF, and is never read.
    const bool is_unread = holds_lines(section) && section.name.find("debug_loc") != std::string_view::npos;
    (!is_unread && part_of_section(section, is_go, is_python) == part ? own : others).push_back(bytes);
  }
  if (part != FilePart::names) return own;

  // The headers are in no section, so the names are all that the other sections leave.
  std::ranges::sort(others, {}, [](Bytes bytes) { return bytes.data(); });
  std::vector<Bytes> rest;
  const uint8_t* next = image.data();
  others.push_back(image.last(0));
  for (const Bytes other : others) {
    if (other.data() > next) rest.emplace_back(next, other.data());
    next = std::max(next, other.data() + other.size());
  }
  return rest;
}

}  // namespace scorch::elf
