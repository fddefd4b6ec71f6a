// The other files that a program's DWARF is spread over. Their paths come from the DWARF, and so are not trusted.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/result.h"
#include "binary/dwarf/unit.h"
#include "binary/elf_file.h"
#include "binary/source_index.h"

namespace scorch::binary::dwarf {

struct Companion {
  /// Null where the file is a .dwp, which many share.
  std::unique_ptr<ElfFile> file;
  std::unique_ptr<DwarfFile> dwarf;
  /// The split unit that was asked for.
  const Unit* unit = nullptr;
};

/// A file counts only if it has the id that the program's DWARF states. Any thread may call any method.
class CompanionFinder {
 public:
  CompanionFinder(const ElfFile& file, CompanionSearch search) : file_(file), search_(std::move(search)) {}

  /// From the program's .dwp file, or from a .dwo file.
  Result<Companion> open_split_unit(const Unit& skeleton) const;
  /// dwz's common file.
  Result<Companion> open_supplement() const;

 private:
  const ElfFile* package() const;
  std::unique_ptr<ElfFile> open_package() const;
  std::string under_symfs(std::string_view path) const;

  const ElfFile& file_;
  CompanionSearch search_;
  Lazy<std::unique_ptr<ElfFile>> package_;
};

}  // namespace scorch::binary::dwarf
