#pragma once

#include <vector>

#include "base/range_map.h"
#include "code/dwarf/unit.h"

namespace scorch::dwarf {

/// Gathers the addresses of entries into a RangeMap, without the code that the linker dropped. Used by one thread.
class RangeCollector {
 public:
  /// Returns whether the entry has any addresses.
  bool add(const Unit& unit, const Attributes& entry, uint32_t index);
  RangeMap finish() { return RangeMap(std::move(ranges_)); }

 private:
  void add_range(const Unit& unit, uint64_t start, uint64_t end, uint32_t index);
  void add_old_list(const Unit& unit, uint64_t offset, uint32_t index);
  void add_list(const Unit& unit, ByteCursor cursor, uint32_t index);
  bool may_read_more();

  std::vector<RangeMap::Range> ranges_;
  /// A budget for list items. It bounds the work on a damaged file in which every entry names the same huge list.
  size_t items_left_ = size_t{1} << 23;
};

/// From addresses to the indexes of a file's units. Any thread may call it.
class UnitFinder {
 public:
  explicit UnitFinder(const DwarfFile& file);
  std::optional<uint32_t> find(uint64_t address) const;

 private:
  RangeMap ask_unlisted_units() const;
  /// When several units claim the same addresses, as for an inline function, the linker kept the first unit's copy. In
  /// a `RangeMap` the highest index wins, so units go in with reversed indexes. Reversing again undoes that.
  uint32_t reversed(size_t index) const { return static_cast<uint32_t>(listed_.size() - 1 - index); }

  const DwarfFile& file_;
  /// For each unit, whether .debug_aranges lists it. By default clang writes no such entries.
  std::vector<bool> listed_;
  RangeMap listed_ranges_;
  Lazy<RangeMap> unlisted_ranges_;
};

}  // namespace scorch::dwarf
