#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace scorch::symbols {

/// Kept small, since a table can have millions. The name and other details are looked up through `id` when needed.
struct SymbolEntry {
  uint64_t start = 0;
  uint32_t size = 0;
  uint32_t id = 0;
};

/// Symbols in order of address. Aliases, which share an address, keep the order in which they came.
class SymbolIndex {
 public:
  using Aliases = std::span<const SymbolEntry>;

  SymbolIndex() = default;
  explicit SymbolIndex(std::vector<SymbolEntry> entries);

  std::span<const SymbolEntry> entries() const { return entries_; }
  size_t position_of(const SymbolEntry& entry) const { return static_cast<size_t>(&entry - entries_.data()); }

  /// The symbols with the highest start that is not above `address`. Each of these is empty where there are none.
  Aliases at_or_before(uint64_t address) const;
  Aliases before(Aliases aliases) const { return ending_at(position_of(aliases.front())); }
  Aliases after(Aliases aliases) const { return starting_at(position_of(aliases.back()) + 1); }
  Aliases first() const { return starting_at(0); }

 private:
  Aliases starting_at(size_t begin) const;
  Aliases ending_at(size_t end) const;

  std::vector<SymbolEntry> entries_;
};

}  // namespace scorch::symbols
