#include "binary/dwarf/companions.h"

#include <dwarf.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/file.h"
#include "base/text.h"

namespace scorch::binary::dwarf {
namespace {

std::unique_ptr<ElfFile> open_elf(const std::string& path) {
  Result<FileDescriptor> descriptor = open_regular_file(path);
  if (!descriptor) return nullptr;
  Result<std::unique_ptr<ElfFile>> file = ElfFile::open(std::move(*descriptor), path);
  return file ? std::move(*file) : nullptr;
}

std::string_view folder_of(std::string_view path) {
  return path.substr(0, path.size() - base_name(path).size());
}

/// A relative link to dwz's file counts from where the debug file really is, and .build-id holds symbolic links.
std::string without_links(const std::string& path) {
  const std::unique_ptr<char, void (*)(void*)> real(realpath(path.c_str(), nullptr), std::free);
  return real ? real.get() : path;
}

/// Returns the row, from 1, that the hash table of a .dwp file's index has for a unit; 0 if it has none.
uint32_t package_row_of(uint64_t id, Words ids, Bytes rows) {
  const uint64_t mask = ids.size() - 1;
  uint64_t slot = id & mask;
  for (size_t tries = 0; tries < ids.size(); ++tries) {
    const auto row = load<uint32_t>(rows.data() + slot * sizeof(uint32_t));
    if (row == 0 || ids[slot] == id) return row;
    slot = (slot + ((id >> 32 & mask) | 1)) & mask;
  }
  return 0;
}

/// DWARF 5, section 7.3.5, and the version 2 that came before it.
std::optional<Slices> package_slices_of(const ElfFile& package, uint64_t id) {
  ByteCursor index(package.section(".debug_cu_index").value_or(Section()).bytes);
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

Companion split_unit_in(const ElfFile& file, const Unit& skeleton, const Slices& slices) {
  Companion found;
  found.dwarf = std::make_unique<DwarfFile>(file, DwarfFileOptions{.skeleton = &skeleton, .slices = slices});
  for (const Unit& unit : found.dwarf->units()) {
    if (unit.dwo_id() == skeleton.dwo_id()) found.unit = &unit;
  }
  return found;
}

struct SupplementLink {
  std::string_view path;
  Bytes id;
};

/// DWARF 5's section, which both the program and the supplement have.
SupplementLink standard_link_of(const ElfFile& file) {
  ByteCursor cursor(file.section(".debug_sup").value_or(Section()).bytes);
  cursor.skip(3);  // The version, and which of the two files this is.
  return {.path = cursor.c_string(), .id = cursor.bytes(cursor.uleb128())};
}

SupplementLink supplement_link_of(const ElfFile& file) {
  const std::optional<Section> section = file.section(".gnu_debugaltlink");
  if (!section) return standard_link_of(file);
  ByteCursor cursor(section->bytes);
  return {.path = cursor.c_string(), .id = cursor.rest()};
}

bool has_supplement_id(const ElfFile& file, Bytes id) {
  return !id.empty() && (file.build_id() == BuildId(id) || as_text(standard_link_of(file).id) == as_text(id));
}

}  // namespace

std::string CompanionFinder::under_symfs(std::string_view path) const {
  return path.starts_with('/') ? search_.symfs + std::string(path) : std::string(path);
}

const ElfFile* CompanionFinder::package() const {
  return package_.get([&] { return open_package(); }).get();
}

std::unique_ptr<ElfFile> CompanionFinder::open_package() const {
  for (const std::string& path : {search_.code_path, under_symfs(search_.code_path), file_.path()}) {
    if (path.empty()) continue;
    if (std::unique_ptr<ElfFile> package = open_elf(path + ".dwp")) return package;
  }
  return nullptr;
}

Result<Companion> CompanionFinder::open_split_unit(const Unit& skeleton) const {
  const std::optional<uint64_t> id = skeleton.dwo_id();
  if (const std::optional<Slices> slices = id && package() ? package_slices_of(*package(), *id) : std::nullopt) {
    Companion found = split_unit_in(*package(), skeleton, *slices);
    if (found.unit != nullptr) return found;
  }

  const std::string_view name = skeleton.string(skeleton.root()[Attribute::dwo_name]);
  const std::string stated = joined_path(skeleton.string(skeleton.root()[Attribute::comp_dir]), name);
  const std::string_view program_folder = folder_of(search_.code_path.empty() ? file_.path() : search_.code_path);
  for (const std::string& path :
       {under_symfs(stated), joined_path(program_folder, name), joined_path(program_folder, base_name(name))}) {
    std::unique_ptr<ElfFile> file = open_elf(path);
    if (!file) continue;
    Companion found = split_unit_in(*file, skeleton, {});
    found.file = std::move(file);
    if (found.unit != nullptr) return found;
  }
  return fail("{} is missing or from another build, so inlined functions are not shown. Put it, or a .dwp file, beside "
              "the binary",
              stated);
}

Result<Companion> CompanionFinder::open_supplement() const {
  const SupplementLink link = supplement_link_of(file_);
  std::vector<std::string> paths = {joined_path(folder_of(without_links(file_.path())), under_symfs(link.path))};
  if (link.id.size() > 1) {
    const std::string id = to_hex(link.id);
    paths.push_back(under_symfs(fmt::format("/usr/lib/debug/.build-id/{}/{}.debug", id.substr(0, 2), id.substr(2))));
  }
  paths.push_back(joined_path(folder_of(file_.path()), base_name(link.path)));

  for (const std::string& path : paths) {
    Companion found{.file = open_elf(path)};
    if (!found.file || !has_supplement_id(*found.file, link.id)) continue;
    found.dwarf = std::make_unique<DwarfFile>(*found.file);
    return found;
  }
  return fail("{}, which its DWARF shares with other programs, is missing or from another build, so some inlined "
              "functions are not shown. Install the whole debug package",
              link.path);
}

}  // namespace scorch::binary::dwarf
