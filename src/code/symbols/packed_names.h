#pragma once

#include <functional>

#include "base/lazy.h"
#include "code/symbols/packed_reader.h"

namespace scorch::symbols {

/// The names that a recording carries for one module. The module's files are opened only for what those names lack.
class PackedNames final : public ModuleNames {
 public:
  using Files = std::function<const ModuleNames&()>;

  /// `reader` must outlive this.
  PackedNames(const PackedReader& reader, const PackedModule& module, PackedAddresses addresses, Files files);

  std::optional<Symbol> symbol_at(const CodeAddress& address) const override;
  void append_source(const CodeAddress& address, std::vector<SourceFrame>& frames) const override;
  LinkAddress link_address(const CodeAddress& address) const override;
  uint32_t generation_at(RuntimeAddress address, Timestamp time) const override;
  OtherNames other_names(const CodeAddress& address) const override;
  std::string problem() const override;
  std::string source_problem() const override;
  std::optional<Symbol> data_symbol_at(const CodeAddress& address) const override;
  std::vector<Symbol> all_symbols() const override;

  Timestamp generation_start(uint32_t generation) const;

 private:
  using Row = PackedAddresses::Row;

  /// The first row that is not before it.
  std::vector<Row>::const_iterator lower_row(uint64_t offset, uint32_t generation) const;
  const Row* row_at(const CodeAddress& address) const;
  /// A row whose symbol spans an address that has no row of its own.
  const Row* row_around(const CodeAddress& address) const;
  std::optional<Symbol> symbol_of(const Row* row) const;
  /// Null for JIT code: its files number their generations in their own way.
  const ModuleNames* files() const;

  const PackedReader& reader_;
  const PackedModule& module_;
  PackedAddresses addresses_;
  Files open_files_;
  Lazy<const ModuleNames*> files_;
  Lazy<std::optional<PackedFrames>> frames_;
};

}  // namespace scorch::symbols
