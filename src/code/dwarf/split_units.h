// -gsplit-dwarf leaves a skeleton of each unit in the program, and the rest in a .dwo file or a .dwp package of them.
#pragma once

#include <memory>
#include <string>
#include <utility>

#include "base/result.h"
#include "code/dwarf/unit.h"
#include "code/elf/elf_file.h"

namespace scorch::store {
class BinaryStore;
}

namespace scorch::dwarf {

struct SplitUnit {
  std::unique_ptr<DwarfFile> file;
  const Unit* unit = nullptr;
};

/// A unit counts only if it has the id that its skeleton states. Any thread may call `open`.
class SplitUnitFinder {
 public:
  /// `file` has the skeletons.
  SplitUnitFinder(const elf::ElfFile& file, store::BinaryStore& store, std::string code_path)
      : file_(file), store_(store), code_path_(std::move(code_path)) {
    if (code_path_.empty()) code_path_ = file.path();
  }

  Result<SplitUnit> open(const Unit& skeleton) const;

 private:
  const elf::ElfFile* open_package() const;

  const elf::ElfFile& file_;
  store::BinaryStore& store_;
  std::string code_path_;
  Lazy<const elf::ElfFile*> package_;
};

}  // namespace scorch::dwarf
