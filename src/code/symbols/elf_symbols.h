#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "code/symbols/elf_symbol_table.h"
#include "code/symbols/symbol_index.h"
#include "code/symbols/symbolizer.h"

namespace scorch::symbols {

enum class SymbolUse : uint8_t { code, data };

struct SymbolMatch {
  /// Its start is a link address.
  Symbol symbol;
  /// If not, it is taken to reach the next symbol or the end of its section, and may hide code without a name.
  bool states_size = true;
};

/// The functions or the variables of several ELF tables, merged. Loading reads no names: the choice among aliases
/// waits until their address is asked for. Any thread may look.
class ElfSymbols {
 public:
  /// Where all else is equal, the name from an earlier table wins.
  ElfSymbols(std::vector<ElfSymbolTable> tables, SymbolUse use);

  /// A function that states its size comes before a label inside it.
  std::optional<SymbolMatch> find(uint64_t address) const;
  /// Where the first symbol above `address` starts; UINT64_MAX if there is none.
  uint64_t next_start(uint64_t address) const;
  /// The closest symbol wins, as in kallsyms.
  std::optional<SymbolMatch> find_closest(uint64_t address) const;
  /// The functions that a linker folded into the one which starts at `start`.
  OtherNames folded_into(uint64_t start) const;
  std::vector<Symbol> all() const;
  /// Searches every table, without an index.
  std::optional<uint64_t> address_of(std::string_view name) const;

 private:
  struct Candidate;

  Candidate candidate(const SymbolEntry& entry) const;
  const SymbolEntry& best_of(SymbolIndex::Aliases aliases) const;
  SymbolMatch match(SymbolIndex::Aliases aliases) const;

  std::string_view unit_of(const SymbolEntry& entry, const Candidate& symbol) const;

  std::vector<ElfSymbolTable> tables_;
  /// The ids of the STT_FILE symbols, in ascending order. The local symbols of each file follow it.
  std::vector<uint32_t> file_ids_;
  SymbolIndex index_;
  /// By position: whether the entry starts within the stated size of one before it.
  std::vector<bool> inside_earlier_;
  /// Caches which alias is best, at the position of the first alias of each address. It holds the best one's index
  /// among the aliases plus one, or 0 if none has been chosen yet.
  mutable std::vector<std::atomic<uint16_t>> choices_;
};

}  // namespace scorch::symbols
