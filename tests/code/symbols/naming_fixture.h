#pragma once

#include <gtest/gtest.h>

#include <string>

#include "code/store/binary_store.h"
#include "code/symbols/symbolizer.h"
#include "support/binaries.h"
#include "support/programs.h"

namespace scorch::symbols {

/// "?" where there is no symbol, and empty for one without a name.
inline std::string shown_name(const std::optional<Symbol>& symbol) {
  return symbol ? std::string(symbol->name) : "?";
}

/// The names of one file, asked for by the addresses that binutils show.
class NamedFile {
 public:
  explicit NamedFile(const std::string& path, const store::SearchOptions& options = {})
      : module_(test::module_by_build_id(path)), binaries_(options), symbolizer_(binaries_, {}) {}

  const ModuleNames& names() { return symbolizer_.names_for(module_); }

  /// All code is taken to be in one segment.
  CodeAddress code_at(uint64_t address) {
    if (!link_bias_) link_bias_ = address - test::offset_by_readelf(module_.path, address);
    return {.offset = address - *link_bias_};
  }
  std::optional<Symbol> symbol_at(uint64_t address) { return names().symbol_at(code_at(address)); }
  std::string name_at(uint64_t address) { return shown_name(symbol_at(address)); }

  /// Checks the name and the bounds, from the first byte and from the last.
  void expect_function(const test::ListedSymbol& listed, const std::string& name) {
    for (const uint64_t address : {listed.address, listed.address + listed.size - 1}) {
      const Symbol symbol = symbol_at(address).value_or(Symbol{.name = "?"});
      EXPECT_EQ(symbol.name, name);
      EXPECT_EQ(symbol.start, code_at(listed.address).offset) << name;
      EXPECT_EQ(symbol.size, listed.size) << name;
      EXPECT_EQ(raw(names().link_address(code_at(address))), address) << name;
    }
  }

 private:
  Module module_;
  store::BinaryStore binaries_;
  Symbolizer symbolizer_;
  std::optional<uint64_t> link_bias_;
};

}  // namespace scorch::symbols
