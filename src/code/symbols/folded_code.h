// A linker that folds identical functions leaves all their symbols at one address. So does a function that has several
// names on purpose, such as malloc and __libc_malloc. ELF does not record which of the two happened.
#pragma once

#include <span>
#include <string_view>

#include "code/symbols/elf_symbol_table.h"
#include "code/symbols/symbolizer.h"

namespace scorch::symbols {

/// Whether lld, gold or mold made the file. GNU ld cannot fold code.
bool linker_can_fold(const elf::ElfFile& file);

struct FunctionSymbol {
  std::string_view name;
  bool is_weak = false;
};

/// Of the symbols at one address, those that by their names are other functions than `shown`.
OtherNames folded_functions(std::string_view shown, std::span<const FunctionSymbol> symbols);

}  // namespace scorch::symbols
