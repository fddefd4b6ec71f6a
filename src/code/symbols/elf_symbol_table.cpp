#include "code/symbols/elf_symbol_table.h"

#include <elf.h>

#include <algorithm>

namespace scorch::symbols {
namespace {

/// The bytes from the address that a tag of the dynamic segment holds.
Bytes dynamic_table(const elf::ElfFile& file, uint64_t wanted_tag) {
  const elf::ElfEncoding encoding = file.headers().encoding;
  for (const elf::SegmentHeader& segment : file.headers().segments) {
    if (segment.type != PT_DYNAMIC) continue;
    ByteCursor cursor = encoding.cursor(elf::bytes_within(file.image(), segment.offset, segment.file_size));
    for (uint64_t tag = encoding.word(cursor); tag != DT_NULL; tag = encoding.word(cursor)) {
      const uint64_t value = encoding.word(cursor);
      if (tag == wanted_tag) return file.bytes_at(LinkAddress{value});
    }
  }
  return {};
}

/// Only the hash tables tell how many dynamic symbols there are.
uint64_t dynamic_symbol_count(const elf::ElfFile& file) {
  const elf::ElfEncoding encoding = file.headers().encoding;
  if (const Bytes classic = dynamic_table(file, DT_HASH); !classic.empty()) {
    ByteCursor cursor = encoding.cursor(classic);
    cursor.skip(4);
    return cursor.u32();
  }

  ByteCursor cursor = encoding.cursor(dynamic_table(file, DT_GNU_HASH));
  const uint32_t bucket_count = cursor.u32();
  const uint32_t first_hashed = cursor.u32();
  const uint32_t filter_words = cursor.u32();
  cursor.skip(4);
  cursor.items(filter_words, encoding.word_size());
  uint64_t last = 0;
  for (uint32_t bucket = 0; bucket < bucket_count && cursor.ok(); ++bucket) {
    last = std::max<uint64_t>(last, cursor.u32());
  }
  if (last < first_hashed) return 0;
  // The last chain runs to the end of the table, and its lowest bit marks that.
  cursor.items(last - first_hashed, 4);
  while (cursor.ok() && (cursor.u32() & 1) == 0) {
    ++last;
  }
  return cursor.ok() ? last + 1 : 0;
}

}  // namespace

ElfSymbolTable ElfSymbolTable::of_type(const elf::ElfFile& file, uint32_t section_type) {
  const auto& sections = file.headers().sections;
  for (const elf::SectionHeader& section : sections) {
    if (section.type != section_type || section.link >= sections.size()) continue;
    return {file, file.contents(section), file.contents(sections[section.link])};
  }
  return {file, {}, {}};
}

ElfSymbolTable ElfSymbolTable::full(const elf::ElfFile& file) {
  return of_type(file, SHT_SYMTAB);
}

ElfSymbolTable ElfSymbolTable::dynamic(const elf::ElfFile& file) {
  if (!file.headers().sections.empty()) return of_type(file, SHT_DYNSYM);
  ElfSymbolTable table(file, dynamic_table(file, DT_SYMTAB), dynamic_table(file, DT_STRTAB));
  table.entries_ = elf::bytes_within(table.entries_, 0, dynamic_symbol_count(file) * table.entry_size());
  return table;
}

const elf::SectionHeader* ElfSymbolTable::section(const ElfSymbol& symbol) const {
  const auto& sections = file_->headers().sections;
  const bool is_ordinary = symbol.section_index < std::min<size_t>(sections.size(), SHN_LORESERVE);
  return is_ordinary ? &sections[symbol.section_index] : nullptr;
}

}  // namespace scorch::symbols
