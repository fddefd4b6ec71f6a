#include "code/dwarf/split_units.h"

#include <dwarf.h>

#include "base/text.h"
#include "code/store/binary_store.h"

namespace scorch::dwarf {
namespace {

/// Returns the row, from 1, that the hash table of a .dwp file's index has for a unit; 0 if it has none.
uint32_t package_row_of(uint64_t id, Words ids, Bytes rows) {
  const uint64_t mask = ids.size() - 1;
  uint64_t slot = id & mask;
  for (size_t tries = 0; tries < ids.size(); ++tries) {
    const auto row = load_unaligned<uint32_t>(rows.data() + slot * sizeof(uint32_t));
    if (row == 0 || ids[slot] == id) return row;
    slot = (slot + ((id >> 32 & mask) | 1)) & mask;
  }
  return 0;
}

/// DWARF 5, section 7.3.5, and the version 2 that came before it.
std::optional<Slices> package_slices_of(const elf::ElfFile& package, uint64_t id) {
  ByteCursor index(package.section(".debug_cu_index").value_or(elf::Section()).bytes);
  const uint32_t version = index.u32();
  const uint64_t column_count = index.u32();
  const uint64_t row_count = index.u32();
  const uint64_t slot_count = index.u32();
  const Words ids = index.words(slot_count);
  const Bytes rows = index.items(slot_count, sizeof(uint32_t));
  ByteCursor columns(index.items(column_count, sizeof(uint32_t)));
  ByteCursor offsets(index.items(row_count * column_count, sizeof(uint32_t)));
  ByteCursor sizes(index.items(row_count * column_count, sizeof(uint32_t)));
  const uint32_t row = index.ok() ? package_row_of(id, ids, rows) : 0;
  if (row == 0 || row > row_count) return std::nullopt;

  offsets.items((row - 1) * column_count, sizeof(uint32_t));
  sizes.items((row - 1) * column_count, sizeof(uint32_t));
  Slices slices;
  while (!columns.at_end()) {
    const uint32_t column = columns.u32();
    const Slice slice{.offset = offsets.u32(), .size = sizes.u32()};
    if (column == DW_SECT_INFO) slices[raw(SectionKind::info)] = slice;
    if (column == DW_SECT_ABBREV) slices[raw(SectionKind::abbrev)] = slice;
    if (column == DW_SECT_STR_OFFSETS) slices[raw(SectionKind::str_offsets)] = slice;
    if (column == DW_SECT_RNGLISTS && version == 5) slices[raw(SectionKind::rnglists)] = slice;
  }
  return slices;
}

SplitUnit split_unit_in(const elf::ElfFile& file, const Unit& skeleton, const Slices& slices) {
  SplitUnit found;
  found.file = std::make_unique<DwarfFile>(file, DwarfFileOptions{.skeleton = &skeleton, .slices = slices});
  for (const Unit& unit : found.file->units()) {
    if (unit.dwo_id() == skeleton.dwo_id()) found.unit = &unit;
  }
  return found;
}

}  // namespace

const elf::ElfFile* SplitUnitFinder::open_package() const {
  for (const std::string& path : {store_.options().symfs + code_path_, code_path_, file_.path()}) {
    if (const elf::ElfFile* package = store_.file_at(path + ".dwp")) return package;
  }
  return nullptr;
}

Result<SplitUnit> SplitUnitFinder::open(const Unit& skeleton) const {
  const elf::ElfFile* package = package_.get([&] { return open_package(); });
  const std::optional<uint64_t> id = skeleton.dwo_id();
  if (const std::optional<Slices> slices = id && package != nullptr ? package_slices_of(*package, *id) : std::nullopt) {
    SplitUnit found = split_unit_in(*package, skeleton, *slices);
    if (found.unit != nullptr) return found;
  }

  const std::string_view name = skeleton.string(skeleton.root()[Attribute::dwo_name]);
  const std::string stated = joined_path(skeleton.string(skeleton.root()[Attribute::comp_dir]), name);
  const std::string folder = code_path_.substr(0, code_path_.size() - base_name(code_path_).size());
  for (const std::string& path :
       {store_.options().symfs + stated, stated, joined_path(folder, name), joined_path(folder, base_name(name))}) {
    const elf::ElfFile* file = store_.file_at(path);
    if (file == nullptr) continue;
    SplitUnit found = split_unit_in(*file, skeleton, {});
    if (found.unit != nullptr) return found;
  }
  return fail(
      "{} is missing or from another build, so inlined functions are not shown. Put it, or a .dwp file, beside "
      "the binary",
      stated);
}

}  // namespace scorch::dwarf
