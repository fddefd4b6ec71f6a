#include "code/dwarf/unit.h"

#include <dwarf.h>

#include <algorithm>
#include <utility>

namespace scorch::dwarf {
namespace {

/// Leaves the cursor at the next unit.
std::optional<UnitHeader> read_unit_header(ByteCursor& cursor) {
  UnitHeader header{.offset = cursor.position()};
  Encoding& encoding = header.encoding;
  header.end = read_initial_length(cursor, encoding);
  encoding.version = cursor.u16();
  if (encoding.version >= 5) {
    const uint8_t type = cursor.u8();
    encoding.address_size = cursor.u8();
    header.abbreviations_offset = read_unsigned(cursor, encoding.offset_size);
    if (type == DW_UT_skeleton || type == DW_UT_split_compile) header.dwo_id = cursor.u64();
    header.is_type_unit = type == DW_UT_type || type == DW_UT_split_type;
    if (header.is_type_unit) cursor.skip(sizeof(uint64_t) + encoding.offset_size);
  } else {
    header.abbreviations_offset = read_unsigned(cursor, encoding.offset_size);
    encoding.address_size = cursor.u8();
  }
  header.first_entry = cursor.position();
  cursor.seek(header.end);

  const bool known_version = encoding.version >= 2 && encoding.version <= 5;
  const bool known_addresses = encoding.address_size == 4 || encoding.address_size == 8;
  if (!cursor.ok() || header.first_entry > header.end || !known_version || !known_addresses) return std::nullopt;
  return header;
}

std::optional<EntryPlace> entry_in_file(const DwarfFile* file, uint64_t offset) {
  const std::optional<uint32_t> index = file != nullptr ? file->unit_index_at(offset) : std::nullopt;
  if (!index) return std::nullopt;
  return EntryPlace{&file->units()[*index], offset};
}

}  // namespace

const Sections& Unit::sections() const {
  return file_.sections();
}

const Unit& Unit::linked() const {
  return file_.skeleton() != nullptr ? *file_.skeleton() : *this;
}

ByteCursor Unit::cursor_at(uint64_t offset) const {
  ByteCursor cursor(sections().get(SectionKind::info).first(header_.end));
  cursor.seek(offset);
  if (offset < header_.first_entry) cursor.fail();
  return cursor;
}

Abbreviations Unit::read_abbreviations(uint64_t last_code) const {
  return {sections().cursor_at(SectionKind::abbrev, header_.abbreviations_offset), header_.encoding, last_code};
}

const Attributes& Unit::root() const {
  return root_.get([&] {
    // Most units are only asked for their address ranges. So read just enough abbreviations to decode the first entry.
    const Abbreviations first_few = read_abbreviations(cursor_at(header_.first_entry).uleb128());
    EntryReader reader(cursor_at(header_.first_entry), first_few, header_.encoding, header_.offset);
    const Abbreviation* entry = reader.next();
    return entry != nullptr ? reader.read(*entry) : Attributes();
  });
}

std::optional<uint64_t> Unit::dwo_id() const {
  if (header_.encoding.version >= 5) return header_.dwo_id;
  if (const Value id = root()[Attribute::dwo_id]) return id.number;
  return std::nullopt;
}

EntryReader Unit::entries_from(uint64_t offset) const {
  const Abbreviations& abbreviations = abbreviations_.get([&] { return read_abbreviations(); });
  return {cursor_at(offset), abbreviations, header_.encoding, header_.offset};
}

const LineTable& Unit::lines() const {
  if (&linked() != this) return linked().lines();
  return *lines_.get([&] {
    const Value offset = root()[Attribute::stmt_list];
    if (!offset) return std::make_unique<LineTable>();
    return std::make_unique<LineTable>(sections(), offset.number, header_.encoding.address_size,
                                       string(root()[Attribute::comp_dir]));
  });
}

std::string_view Unit::string(Value value) const {
  switch (value.kind) {
    case ValueKind::string_in_place:
      return cursor_at(value.number).c_string();
    case ValueKind::string_offset:
      return sections().string_at(SectionKind::str, value.number);
    case ValueKind::line_string_offset:
      return sections().string_at(SectionKind::line_str, value.number);
    case ValueKind::string_index:
      return indexed_string(value.number);
    case ValueKind::supplement_string_offset: {
      const DwarfFile* supplement = file_.supplement();
      if (supplement == nullptr) return {};
      return supplement->sections().string_at(SectionKind::str, value.number);
    }
    default:
      return {};
  }
}

std::string_view Unit::indexed_string(uint64_t index) const {
  const uint8_t size = header_.encoding.offset_size;
  // A split unit states no base: its offsets follow the table's header, which DWARF 4 does not have.
  const uint64_t header_size = header_.encoding.version >= 5 ? 2U * size : 0;
  const Value base = root()[Attribute::str_offsets_base];
  ByteCursor cursor = sections().cursor_at(SectionKind::str_offsets, base ? base.number : header_size);
  cursor.items(index, size);
  const uint64_t offset = read_unsigned(cursor, size);
  return cursor.ok() ? sections().string_at(SectionKind::str, offset) : std::string_view();
}

uint64_t Unit::address(Value value) const {
  if (value.kind == ValueKind::address) return value.number;
  if (value.kind != ValueKind::address_index) return 0;
  ByteCursor cursor = linked().sections().cursor_at(SectionKind::addr, linked().root()[Attribute::addr_base].number);
  cursor.items(value.number, header_.encoding.address_size);
  return read_unsigned(cursor, header_.encoding.address_size);
}

std::optional<EntryPlace> Unit::entry(Value value) const {
  switch (value.kind) {
    case ValueKind::unit_reference:
      return EntryPlace{this, header_.offset + value.number};
    case ValueKind::file_reference:
      return entry_in_file(&file_, value.number);
    case ValueKind::supplement_reference:
      return entry_in_file(file_.supplement(), value.number);
    default:
      return std::nullopt;
  }
}

DwarfFile::DwarfFile(const elf::ElfFile& file, DwarfFileOptions options)
    : options_(std::move(options)), sections_(file, options_.skeleton != nullptr, options_.slices) {
  for (ByteCursor cursor(sections_.get(SectionKind::info)); !cursor.at_end();) {
    const std::optional<UnitHeader> header = read_unit_header(cursor);
    damaged_ |= !header;
    if (!header || header->is_type_unit) continue;
    units_.emplace_back(*this, *header, abbreviations_[{header->abbreviations_offset, header->encoding}]);
    unit_ends_.push_back(header->end);
  }
}

std::optional<uint32_t> DwarfFile::unit_index_at(uint64_t offset) const {
  const auto end = std::upper_bound(unit_ends_.begin(), unit_ends_.end(), offset);
  const auto index = static_cast<uint32_t>(end - unit_ends_.begin());
  if (end == unit_ends_.end() || offset < units_[index].header().offset) return std::nullopt;
  return index;
}

}  // namespace scorch::dwarf
