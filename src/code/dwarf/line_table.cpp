#include "code/dwarf/line_table.h"

#include <dwarf.h>

#include <utility>

namespace scorch::dwarf {

std::string joined_path(std::string_view folder, std::string_view name) {
  if (folder.empty() || name.starts_with('/')) return std::string(name);
  std::string path(folder);
  if (!path.ends_with('/')) path += '/';
  return path.append(name);
}

LineTable::LineTable(const Sections& sections, uint64_t offset, uint8_t address_size, std::string_view compile_folder)
    : compile_folder_(compile_folder) {
  Encoding& encoding = program_.encoding;
  ByteCursor section = sections.cursor_at(SectionKind::line, offset);
  const uint64_t end = read_initial_length(section, encoding);
  ByteCursor table(section.bytes(end - section.position()));

  encoding.version = table.u16();
  encoding.address_size = address_size;
  if (encoding.version >= 5) table.skip(2);  // The sizes of addresses and of segment selectors.
  ByteCursor header(table.bytes(read_unsigned(table, encoding.offset_size)));

  program_.instruction_size = header.u8();
  if (encoding.version >= 4) header.skip(1);  // Operations per instruction, which only VLIW machines have.
  header.skip(1);                             // Whether rows start out as statements.
  program_.line_base = header.read<int8_t>();
  program_.line_range = header.u8();
  program_.operand_counts = header.bytes(header.u8() - uint64_t{1});

  if (encoding.version >= 5) {
    folders_ = read_described_names(header, sections);
    for (const Name& name : read_described_names(header, sections)) {
      files_.emplace_back().name = name;
    }
  } else {
    read_old_names(header);
  }

  damaged_ = !header.ok() || encoding.version < 2 || encoding.version > 5 || program_.line_range == 0;
  if (damaged_) {
    files_.clear();
    program_ = {};
  } else {
    program_.opcodes = table.rest();
  }
}

/// Before DWARF 5, both lists count from 1.
void LineTable::read_old_names(ByteCursor& cursor) {
  folders_.push_back({compile_folder_});
  for (std::string_view name = cursor.c_string(); !name.empty(); name = cursor.c_string()) {
    folders_.push_back({name});
  }
  files_.emplace_back();
  for (std::string_view name = cursor.c_string(); !name.empty(); name = cursor.c_string()) {
    files_.emplace_back().name = {name, cursor.uleb128()};
    cursor.uleb128();  // Its time
    cursor.uleb128();  // and its size.
  }
}

std::vector<LineTable::Name> LineTable::read_described_names(ByteCursor& cursor, const Sections& sections) const {
  std::vector<std::pair<uint64_t, Form>> fields(cursor.u8());
  for (auto& [content, form] : fields) {
    content = cursor.uleb128();
    form = form_of(cursor.uleb128(), program_.encoding);
  }
  const uint64_t count = cursor.uleb128();
  if (count > cursor.remaining()) cursor.fail();

  std::vector<Name> names;
  while (names.size() < count && cursor.ok()) {
    Name& name = names.emplace_back();
    for (const auto& [content, form] : fields) {
      if (content == DW_LNCT_path && form.kind == ValueKind::string_in_place) {
        name.text = cursor.c_string();
        continue;
      }
      const Value value = read_value(cursor, form, program_.encoding);
      if (content == DW_LNCT_directory_index) name.folder = value.number;
      if (content != DW_LNCT_path) continue;
      if (value.kind == ValueKind::string_offset) name.text = sections.string_at(SectionKind::str, value.number);
      if (value.kind == ValueKind::line_string_offset) {
        name.text = sections.string_at(SectionKind::line_str, value.number);
      }
    }
  }
  return names;
}

std::string LineTable::make_path(const Name& name) const {
  if (name.text.empty() || name.folder >= folders_.size()) return std::string(name.text);
  const std::string_view folder = folders_[name.folder].text;
  std::string path = joined_path(folder, name.text);
  // Folder 0 is the compile folder, which may itself be relative.
  if (name.folder == 0 && folder == compile_folder_) return path;
  return joined_path(compile_folder_, path);
}

std::string_view LineTable::path_of(uint64_t file) const {
  if (file >= files_.size()) return {};
  return files_[file].path.get([&] { return make_path(files_[file].name); });
}

std::optional<FileLine> LineTable::line_at(uint64_t address) const {
  return rows_.get([&] { return LineRows(program_); }).find(address);
}

}  // namespace scorch::dwarf
