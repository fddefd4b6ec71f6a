#include "code/elf/elf_headers.h"

#include <elf.h>

#include <algorithm>
#include <bit>

namespace scorch::elf {
namespace {

struct HeaderTable {
  uint64_t offset = 0;
  uint64_t count = 0;
  uint16_t entry_size = 0;

  bool fits(Bytes image, size_t least_entry_size) const {
    return offset != 0 && entry_size >= least_entry_size && offset <= image.size() &&
           count <= (image.size() - offset) / entry_size;
  }
  Bytes entry(Bytes image, uint64_t index) const {
    return bytes_within(image, offset + index * entry_size, entry_size);
  }
};

SegmentHeader read_segment_header(Bytes entry, ElfEncoding encoding) {
  ByteCursor cursor = encoding.cursor(entry);
  SegmentHeader segment;
  segment.type = cursor.u32();
  if (encoding.is_64_bit) segment.flags = cursor.u32();
  segment.offset = encoding.word(cursor);
  segment.address = encoding.word(cursor);
  cursor.skip(encoding.word_size());
  segment.file_size = encoding.word(cursor);
  segment.memory_size = encoding.word(cursor);
  if (!encoding.is_64_bit) segment.flags = cursor.u32();
  segment.alignment = encoding.word(cursor);
  return segment;
}

SectionHeader read_section_header(Bytes entry, ElfEncoding encoding, Bytes names) {
  ByteCursor cursor = encoding.cursor(entry);
  SectionHeader section;
  section.name = string_at(names, cursor.u32());
  section.type = cursor.u32();
  section.flags = encoding.word(cursor);
  section.address = encoding.word(cursor);
  section.offset = encoding.word(cursor);
  section.size = encoding.word(cursor);
  section.link = cursor.u32();
  section.info = cursor.u32();
  section.alignment = encoding.word(cursor);
  section.entry_size = encoding.word(cursor);
  return section;
}

std::vector<SegmentHeader> read_segment_table(Bytes image, ElfEncoding encoding, const HeaderTable& table) {
  if (!table.fits(image, encoding.is_64_bit ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr))) return {};
  std::vector<SegmentHeader> segments(table.count);
  for (size_t index = 0; index < segments.size(); ++index) {
    segments[index] = read_segment_header(table.entry(image, index), encoding);
  }
  return segments;
}

std::vector<SectionHeader> read_section_table(Bytes image, ElfEncoding encoding, HeaderTable table,
                                              uint32_t names_index) {
  // Counts that do not fit the file header are stored in the first section header.
  const SectionHeader first = read_section_header(table.entry(image, 0), encoding, {});
  if (table.count == 0) table.count = first.size;
  if (names_index == SHN_XINDEX) names_index = first.link;
  if (!table.fits(image, encoding.is_64_bit ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr))) return {};

  Bytes names;
  if (names_index < table.count) {
    const SectionHeader header = read_section_header(table.entry(image, names_index), encoding, {});
    names = bytes_within(image, header.offset, header.size);
  }
  std::vector<SectionHeader> sections(table.count);
  for (size_t index = 0; index < sections.size(); ++index) {
    sections[index] = read_section_header(table.entry(image, index), encoding, names);
  }
  return sections;
}

}  // namespace

Result<ElfHeaders> read_elf_headers(Bytes image) {
  if (image.size() < EI_NIDENT || !as_text(image).starts_with(ELFMAG)) return fail("is not an ELF file");
  const uint8_t word_class = image[EI_CLASS];
  const uint8_t order = image[EI_DATA];
  if ((word_class != ELFCLASS32 && word_class != ELFCLASS64) || (order != ELFDATA2LSB && order != ELFDATA2MSB)) {
    return fail("has a damaged ELF header");
  }

  const ElfEncoding encoding{.is_64_bit = word_class == ELFCLASS64,
                             .swapped = (order == ELFDATA2LSB) != (std::endian::native == std::endian::little)};
  ElfHeaders headers{.encoding = encoding};
  HeaderTable segments;
  HeaderTable sections;
  ByteCursor cursor = encoding.cursor(image.subspan(EI_NIDENT));
  headers.type = cursor.u16();
  headers.machine = cursor.u16();
  cursor.skip(4);  // The version.
  headers.entry_point = encoding.word(cursor);
  segments.offset = encoding.word(cursor);
  sections.offset = encoding.word(cursor);
  cursor.skip(6);  // Flags, and this header's size.
  segments.entry_size = cursor.u16();
  segments.count = cursor.u16();
  sections.entry_size = cursor.u16();
  sections.count = cursor.u16();
  const uint16_t names_index = cursor.u16();
  if (!cursor.ok()) return fail("ends inside its ELF header");

  headers.segments = read_segment_table(image, encoding, segments);
  headers.sections = read_section_table(image, encoding, sections, names_index);
  return headers;
}

Bytes bytes_within(Bytes bytes, uint64_t offset, uint64_t size) {
  ByteCursor cursor(bytes);
  cursor.seek(offset);
  return cursor.bytes(size);
}

std::string_view string_at(Bytes table, uint64_t offset) {
  return offset < table.size() ? text_before_nul(table.subspan(offset)) : std::string_view();
}

Bytes find_note(Bytes notes, std::string_view owner, uint32_t type, ElfEncoding encoding, uint64_t alignment) {
  const size_t mask = alignment == 8 ? 7 : 3;
  ByteCursor cursor = encoding.cursor(notes);
  const auto padded_field = [&](uint32_t size) {
    const Bytes field = cursor.bytes(size);
    cursor.skip(std::min(-cursor.position() & mask, cursor.remaining()));
    return field;
  };
  while (!cursor.at_end()) {
    const uint32_t name_size = cursor.u32();
    const uint32_t content_size = cursor.u32();
    const uint32_t own_type = cursor.u32();
    const Bytes name = padded_field(name_size);
    const Bytes content = padded_field(content_size);
    if (own_type == type && text_before_nul(name) == owner) return content;
  }
  return {};
}

Bytes find_build_id_note(Bytes notes, ElfEncoding encoding, uint64_t alignment) {
  return find_note(notes, "GNU", NT_GNU_BUILD_ID, encoding, alignment);
}

}  // namespace scorch::elf
