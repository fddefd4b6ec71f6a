#include "code/dwarf/ranges.h"

#include <dwarf.h>

#include <utility>

namespace scorch::dwarf {
namespace {

uint64_t base_address_of(const Unit& unit) {
  return unit.linked().address(unit.linked().root()[Attribute::low_pc]);
}

ByteCursor range_list_at(const Unit& unit, Value list) {
  if (list.kind != ValueKind::range_list_index) return unit.sections().cursor_at(SectionKind::rnglists, list.number);

  const uint8_t size = unit.header().encoding.offset_size;
  // A split unit states no base: its offsets follow the table's header.
  const uint64_t header_size = size == 4 ? 12 : 20;
  const Value stated = unit.root()[Attribute::rnglists_base];
  const uint64_t base = stated ? stated.number : header_size;
  ByteCursor cursor = unit.sections().cursor_at(SectionKind::rnglists, base);
  cursor.items(list.number, size);
  cursor.seek(base + read_unsigned(cursor, size));
  return cursor;
}

}  // namespace

bool RangeCollector::add(const Unit& unit, const Attributes& entry, uint32_t index) {
  const size_t count_before = ranges_.size();
  if (const Value list = entry[Attribute::ranges]) {
    if (unit.header().encoding.version >= 5) {
      add_list(unit, range_list_at(unit, list), index);
    } else {
      add_old_list(unit, list.number, index);
    }
  } else if (const Value high = entry[Attribute::high_pc]) {
    const uint64_t start = unit.address(entry[Attribute::low_pc]);
    add_range(unit, start, high.kind == ValueKind::constant ? start + high.number : unit.address(high), index);
  }
  return ranges_.size() > count_before;
}

void RangeCollector::add_range(const Unit& unit, uint64_t start, uint64_t end, uint32_t index) {
  if (start < end && !is_discarded(start, unit.header().encoding)) ranges_.push_back({start, end, index});
}

bool RangeCollector::may_read_more() {
  if (items_left_ == 0) return false;
  --items_left_;
  return true;
}

void RangeCollector::add_old_list(const Unit& unit, uint64_t offset, uint32_t index) {
  const Encoding& encoding = unit.header().encoding;
  const Unit& linked = unit.linked();
  if (&linked != &unit) offset += linked.root()[Attribute::gnu_ranges_base].number;
  const uint64_t new_base_mark = encoding.address_size == 4 ? UINT32_MAX : UINT64_MAX;

  uint64_t base = base_address_of(unit);
  bool base_discarded = false;
  for (ByteCursor cursor = linked.sections().cursor_at(SectionKind::ranges, offset); may_read_more();) {
    const uint64_t start = read_unsigned(cursor, encoding.address_size);
    const uint64_t end = read_unsigned(cursor, encoding.address_size);
    if (start == 0 && end == 0) return;
    if (start == new_base_mark) {
      // Compilers also set a base of 0 before absolute addresses, so that one does not mean dropped code.
      base = end;
      base_discarded = base != 0 && is_discarded(base, encoding);
    } else if (!base_discarded) {
      add_range(unit, base + start, base + end, index);
    }
  }
}

void RangeCollector::add_list(const Unit& unit, ByteCursor cursor, uint32_t index) {
  const Encoding& encoding = unit.header().encoding;
  const auto read_address = [&](bool indexed) {
    if (indexed) return unit.address({cursor.uleb128(), ValueKind::address_index});
    return read_unsigned(cursor, encoding.address_size);
  };

  uint64_t base = base_address_of(unit);
  bool base_discarded = false;
  while (may_read_more()) {
    switch (const uint8_t kind = cursor.u8()) {
      case DW_RLE_base_address:
      case DW_RLE_base_addressx:
        base = read_address(kind == DW_RLE_base_addressx);
        base_discarded = is_discarded(base, encoding);
        break;
      case DW_RLE_offset_pair: {
        const uint64_t start = base + cursor.uleb128();
        const uint64_t end = base + cursor.uleb128();
        if (!base_discarded) add_range(unit, start, end, index);
        break;
      }
      case DW_RLE_start_end:
      case DW_RLE_startx_endx: {
        const uint64_t start = read_address(kind == DW_RLE_startx_endx);
        add_range(unit, start, read_address(kind == DW_RLE_startx_endx), index);
        break;
      }
      case DW_RLE_start_length:
      case DW_RLE_startx_length: {
        const uint64_t start = read_address(kind == DW_RLE_startx_length);
        add_range(unit, start, start + cursor.uleb128(), index);
        break;
      }
      default:
        return;
    }
  }
}

UnitFinder::UnitFinder(const DwarfFile& file) : file_(file), listed_(file.units().size()) {
  std::vector<RangeMap::Range> ranges;
  for (ByteCursor section(file.sections().get(SectionKind::aranges)); !section.at_end();) {
    const uint64_t set_start = section.position();
    Encoding encoding;
    const uint64_t set_end = read_initial_length(section, encoding);
    section.seek(set_start);
    ByteCursor set(section.bytes(set_end - set_start));

    read_initial_length(set, encoding);
    encoding.version = set.u16();
    const std::optional<uint32_t> unit = file.unit_index_at(read_unsigned(set, encoding.offset_size));
    encoding.address_size = set.u8();
    const uint8_t segment_size = set.u8();
    if (!unit || segment_size != 0 || encoding.address_size != file.units()[*unit].header().encoding.address_size) {
      continue;
    }

    const size_t pair_size = size_t{2} * encoding.address_size;
    set.seek((set.position() + pair_size - 1) / pair_size * pair_size);
    while (set.remaining() >= pair_size) {
      const uint64_t start = read_unsigned(set, encoding.address_size);
      const uint64_t size = read_unsigned(set, encoding.address_size);
      if (is_discarded(start, encoding)) continue;
      ranges.push_back({start, start + size, reversed(*unit)});
      listed_[*unit] = true;
    }
  }
  listed_ranges_ = RangeMap(std::move(ranges));
}

RangeMap UnitFinder::ask_unlisted_units() const {
  RangeCollector ranges;
  for (size_t index = 0; index < listed_.size(); ++index) {
    const Unit& unit = file_.units()[index];
    if (!listed_[index]) ranges.add(unit, unit.root(), reversed(index));
  }
  return ranges.finish();
}

std::optional<uint32_t> UnitFinder::find(uint64_t address) const {
  std::optional<uint32_t> found = listed_ranges_.find(address);
  if (!found) found = unlisted_ranges_.get([&] { return ask_unlisted_units(); }).find(address);
  if (!found) return std::nullopt;
  return reversed(*found);
}

}  // namespace scorch::dwarf
