// The units of a DWARF file, and the meaning of the values in them. Any thread may call any method.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "code/dwarf/entries.h"
#include "code/dwarf/line_table.h"
#include "code/dwarf/sections.h"

namespace scorch::dwarf {

class DwarfFile;
class Unit;

struct UnitHeader {
  uint64_t offset = 0;
  uint64_t first_entry = 0;
  uint64_t end = 0;
  uint64_t abbreviations_offset = 0;
  std::optional<uint64_t> dwo_id;
  Encoding encoding;
  bool is_type_unit = false;
};

struct EntryPlace {
  const Unit* unit = nullptr;
  uint64_t offset = 0;
};

class Unit {
 public:
  /// Units that use one table of abbreviations share it.
  Unit(const DwarfFile& file, const UnitHeader& header, const Lazy<Abbreviations>& abbreviations)
      : file_(file), header_(header), abbreviations_(abbreviations) {}

  const UnitHeader& header() const { return header_; }
  const Sections& sections() const;
  /// For a split unit, its skeleton in the program, which has the addresses and lines. Otherwise itself.
  const Unit& linked() const;

  /// The attributes of the first entry, which describes the unit.
  const Attributes& root() const;
  /// What ties a skeleton to its split unit.
  std::optional<uint64_t> dwo_id() const;
  EntryReader entries_from(uint64_t offset) const;
  const LineTable& lines() const;

  // Each of these gives nothing, or 0, for a value that is absent, damaged or of another kind.
  std::string_view string(Value value) const;
  uint64_t address(Value value) const;
  std::optional<EntryPlace> entry(Value value) const;

 private:
  ByteCursor cursor_at(uint64_t offset) const;
  Abbreviations read_abbreviations(uint64_t last_code = 0) const;
  std::string_view indexed_string(uint64_t index) const;

  const DwarfFile& file_;
  UnitHeader header_;
  const Lazy<Abbreviations>& abbreviations_;
  Lazy<Attributes> root_;
  Lazy<std::unique_ptr<LineTable>> lines_;
};

struct DwarfFileOptions {
  /// Makes it a .dwo file, or one unit's `slices` of a .dwp file.
  const Unit* skeleton = nullptr;
  Slices slices{};
  /// Gives the file into which dwz moved what several programs share, or null.
  std::function<const DwarfFile*()> supplement;
};

class DwarfFile {
 public:
  explicit DwarfFile(const elf::ElfFile& file, DwarfFileOptions options = {});

  const Sections& sections() const { return sections_; }
  const Unit* skeleton() const { return options_.skeleton; }
  const DwarfFile* supplement() const { return options_.supplement ? options_.supplement() : nullptr; }

  /// In order of offset.
  const std::deque<Unit>& units() const { return units_; }
  /// The index of the unit that holds an offset of .debug_info.
  std::optional<uint32_t> unit_index_at(uint64_t offset) const;
  /// Whether some units could not be found.
  bool is_damaged() const { return damaged_; }

 private:
  DwarfFileOptions options_;
  Sections sections_;
  std::map<std::pair<uint64_t, Encoding>, Lazy<Abbreviations>> abbreviations_;
  std::deque<Unit> units_;
  std::vector<uint64_t> unit_ends_;
  bool damaged_ = false;
};

}  // namespace scorch::dwarf
