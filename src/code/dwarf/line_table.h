#pragma once

#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "code/dwarf/forms.h"
#include "code/dwarf/line_rows.h"
#include "code/dwarf/sections.h"

namespace scorch::dwarf {

/// `name` if it is absolute, or else `name` inside `folder`.
std::string joined_path(std::string_view folder, std::string_view name);

/// One unit's part of .debug_line: its files, and its lines once one is asked for.
class LineTable {
 public:
  LineTable() = default;
  LineTable(const Sections& sections, uint64_t offset, uint8_t address_size, std::string_view compile_folder);

  bool is_damaged() const { return damaged_; }
  /// Empty for a number that the table lacks.
  std::string_view path_of(uint64_t file) const;
  std::optional<FileLine> line_at(uint64_t address) const;

 private:
  struct Name {
    std::string_view text;
    uint64_t folder = 0;
  };
  struct File {
    Name name;
    Lazy<std::string> path;
  };

  void read_old_names(ByteCursor& cursor);
  std::vector<Name> read_described_names(ByteCursor& cursor, const Sections& sections) const;
  std::string make_path(const Name& name) const;

  LineProgram program_;
  std::string_view compile_folder_;
  std::vector<Name> folders_;
  std::deque<File> files_;
  Lazy<LineRows> rows_;
  bool damaged_ = false;
};

}  // namespace scorch::dwarf
