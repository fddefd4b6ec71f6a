#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "base/lazy.h"
#include "code/symbols/elf_symbols.h"
#include "code/symbols/symbol_index.h"

namespace scorch::symbols {

/// The kallsyms entries of the kernel or of one module. A symbol reaches to the next one.
class KallsymsTable {
 public:
  class Builder {
   public:
    /// Makes room for a usual kernel: growing to that size would touch twice the memory.
    void expect_kernel();
    void add(uint64_t address, char type, std::string_view name);
    KallsymsTable finish() &&;

   private:
    std::vector<SymbolEntry> entries_;
    std::vector<char> text_;
  };

  std::optional<Symbol> find(uint64_t address, SymbolUse use) const;
  void append_functions(std::vector<Symbol>& symbols) const;
  std::optional<uint64_t> address_of(std::string_view name) const;
  bool empty() const { return index_.entries().empty(); }

 private:
  std::optional<Symbol> symbol_of(SymbolIndex::Aliases aliases, SymbolUse use) const;
  std::string_view name_of(const SymbolEntry& entry) const { return {text_.data() + entry.id + 1, entry.size}; }

  /// Here an entry's id is the position in `text_` of its type letter, and its size that of the name which follows.
  SymbolIndex index_;
  std::vector<char> text_;
};

/// /proc/kallsyms, or a copy. The kernel is slow to write it, so reading pauses at the end of the kernel's own code;
/// data and modules follow when they are asked for. Any thread may look.
class Kallsyms {
 public:
  /// Fails if it lists no addresses.
  static Result<std::unique_ptr<Kallsyms>> read(FileDescriptor file, const std::string& path);
  /// Null if it lists no addresses. `text` must outlive the result.
  static std::unique_ptr<Kallsyms> from_text(std::string_view text);
  ~Kallsyms();

  std::optional<Symbol> find(uint64_t address, SymbolUse use) const;
  std::vector<Symbol> functions() const;
  std::optional<uint64_t> address_of(std::string_view name) const;
  /// `name` is in brackets. Null if it was not loaded.
  const KallsymsTable* module(std::string_view name) const;

 private:
  class Reader;
  struct Tables {
    KallsymsTable kernel;
    std::map<std::string, KallsymsTable, std::less<>> modules;
  };

  explicit Kallsyms(std::unique_ptr<Reader> reader);
  static Result<std::unique_ptr<Kallsyms>> read_code(std::unique_ptr<Reader> reader, const std::string& path);
  const Tables& rest() const;

  std::unique_ptr<Reader> reader_;
  KallsymsTable code_;
  /// Addresses from here on are in `rest_`.
  uint64_t code_end_ = UINT64_MAX;
  Lazy<Tables> rest_;
};

}  // namespace scorch::symbols
