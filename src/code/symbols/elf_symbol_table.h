#pragma once

#include <string_view>

#include "code/elf/elf_file.h"

namespace scorch::symbols {

/// Types and bindings have the values of <elf.h>.
struct ElfSymbol {
  uint64_t value = 0;
  uint64_t size = 0;
  uint32_t name_offset = 0;
  uint16_t section_index = 0;
  uint8_t type = 0;
  uint8_t binding = 0;
};

/// A view of a `.symtab` or `.dynsym`.
class ElfSymbolTable {
 public:
  /// Either is empty where the file has none.
  static ElfSymbolTable full(const elf::ElfFile& file);
  /// Also found in a file without section headers.
  static ElfSymbolTable dynamic(const elf::ElfFile& file);

  const elf::ElfFile& file() const { return *file_; }
  size_t size() const { return entries_.size() / entry_size(); }
  bool empty() const { return size() == 0; }

  ElfSymbol operator[](size_t index) const {
    ByteCursor cursor = encoding_.cursor(entries_.subspan(index * entry_size(), entry_size()));
    ElfSymbol symbol;
    symbol.name_offset = cursor.u32();
    if (!encoding_.is_64_bit) read_bounds(cursor, symbol);
    const uint8_t info = cursor.u8();
    symbol.type = info & 0xf;
    symbol.binding = info >> 4;
    cursor.skip(1);
    symbol.section_index = cursor.u16();
    if (encoding_.is_64_bit) read_bounds(cursor, symbol);
    return symbol;
  }

  std::string_view name(const ElfSymbol& symbol) const { return elf::string_at(names_, symbol.name_offset); }
  /// Null for the special indexes.
  const elf::SectionHeader* section(const ElfSymbol& symbol) const;

 private:
  ElfSymbolTable(const elf::ElfFile& file, Bytes entries, Bytes names)
      : file_(&file), encoding_(file.headers().encoding), entries_(entries), names_(names) {}
  static ElfSymbolTable of_type(const elf::ElfFile& file, uint32_t section_type);

  size_t entry_size() const { return encoding_.is_64_bit ? 24 : 16; }
  void read_bounds(ByteCursor& cursor, ElfSymbol& symbol) const {
    symbol.value = encoding_.word(cursor);
    symbol.size = encoding_.word(cursor);
  }

  const elf::ElfFile* file_;
  elf::ElfEncoding encoding_;
  Bytes entries_;
  Bytes names_;
};

}  // namespace scorch::symbols
