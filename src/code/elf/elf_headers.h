// The tables at the top of an ELF file, in one form for every word size and byte order.
#pragma once

#include <string_view>
#include <vector>

#include "base/module.h"
#include "base/result.h"

namespace scorch::elf {

struct ElfEncoding {
  bool is_64_bit = true;
  /// Whether its byte order differs from this machine's.
  bool swapped = false;

  ByteCursor cursor(Bytes bytes) const { return ByteCursor(bytes, swapped); }
  /// A field as wide as an address.
  uint64_t word(ByteCursor& cursor) const { return is_64_bit ? cursor.u64() : cursor.u32(); }
  size_t word_size() const { return is_64_bit ? 8 : 4; }
};

/// Types and flags have the values of <elf.h>.
struct SectionHeader {
  std::string_view name;
  uint32_t type = 0;
  uint64_t flags = 0;
  uint64_t address = 0;
  uint64_t offset = 0;
  uint64_t size = 0;
  uint32_t link = 0;
  uint32_t info = 0;
  uint64_t alignment = 0;
  uint64_t entry_size = 0;
};

struct SegmentHeader {
  uint32_t type = 0;
  uint32_t flags = 0;
  uint64_t offset = 0;
  uint64_t address = 0;
  uint64_t file_size = 0;
  uint64_t memory_size = 0;
  uint64_t alignment = 0;
};

/// Offsets and sizes are unchecked, as the file states them. Use `bytes_within` to read what they point at.
struct ElfHeaders {
  ElfEncoding encoding;
  uint16_t type = 0;
  uint16_t machine = 0;
  uint64_t entry_point = 0;
  /// Either is empty where its table is absent or damaged.
  std::vector<SegmentHeader> segments;
  std::vector<SectionHeader> sections;
};

Result<ElfHeaders> read_elf_headers(Bytes image);

/// Empty unless the whole range is inside `bytes`.
Bytes bytes_within(Bytes bytes, uint64_t offset, uint64_t size);
/// The text at `offset` of a string table; empty if that is outside it.
std::string_view string_at(Bytes table, uint64_t offset);

/// The contents of one of a run of notes; empty if there is none.
Bytes find_note(Bytes notes, std::string_view owner, uint32_t type, ElfEncoding encoding = {}, uint64_t alignment = 4);
Bytes find_build_id_note(Bytes notes, ElfEncoding encoding = {}, uint64_t alignment = 4);

}  // namespace scorch::elf
