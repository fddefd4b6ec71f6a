#pragma once

#include <array>
#include <string_view>

#include "base/bytes.h"
#include "base/lazy.h"

namespace scorch::elf {
class ElfFile;
}

namespace scorch::dwarf {

enum class SectionKind : uint8_t { info, abbrev, aranges, line, str, line_str, str_offsets, addr, ranges, rnglists };
inline constexpr size_t section_kind_count = 10;

/// The part of a section that belongs to one unit of a .dwp file.
struct Slice {
  uint64_t offset = 0;
  uint64_t size = UINT64_MAX;
};
using Slices = std::array<Slice, section_kind_count>;

/// The DWARF sections of a file. Each is fetched, and so decompressed, only when it is needed.
class Sections {
 public:
  /// `split` picks the sections whose names end in ".dwo".
  explicit Sections(const elf::ElfFile& file, bool split = false, const Slices& slices = {})
      : file_(file), split_(split), slices_(slices) {}

  /// Empty if it is absent.
  Bytes get(SectionKind kind) const {
    return bytes_[static_cast<size_t>(kind)].get([&] { return fetch(kind); });
  }

  ByteCursor cursor_at(SectionKind kind, uint64_t offset) const {
    ByteCursor cursor(get(kind));
    cursor.seek(offset);
    return cursor;
  }

  std::string_view string_at(SectionKind kind, uint64_t offset) const { return cursor_at(kind, offset).c_string(); }

 private:
  Bytes fetch(SectionKind kind) const;

  const elf::ElfFile& file_;
  bool split_;
  Slices slices_;
  std::array<Lazy<Bytes>, section_kind_count> bytes_;
};

}  // namespace scorch::dwarf
