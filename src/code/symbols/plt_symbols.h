#pragma once

#include <optional>
#include <vector>

#include "base/string_arena.h"
#include "code/elf/elf_file.h"
#include "code/symbols/elf_symbols.h"

namespace scorch::symbols {

bool is_plt_section(const elf::SectionHeader& section);

/// Names the stubs of a procedure linkage table `name@plt`, on x86-64 and AArch64. Linkers lay stubs out in many
/// ways, so each is decoded: it jumps through a slot, and the slot's relocation has the name.
class PltSymbols {
 public:
  /// `functions` names the targets that are chosen at run time (IRELATIVE).
  PltSymbols(const elf::ElfFile& file, const ElfSymbols& functions);

  /// Starts are link addresses.
  std::optional<Symbol> find(uint64_t address) const;
  const std::vector<Symbol>& all() const { return stubs_; }

 private:
  StringArena names_;
  std::vector<Symbol> stubs_;
};

}  // namespace scorch::symbols
