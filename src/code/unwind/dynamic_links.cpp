#include "code/unwind/dynamic_links.h"

#include <elf.h>

namespace scorch::unwind {

DynamicLinks::DynamicLinks(const elf::ElfFile& file) : stubs_(file, symbols::ElfSymbols({}, symbols::SymbolUse::code)) {
  const symbols::ElfSymbolTable table = symbols::ElfSymbolTable::dynamic(file);
  for (size_t index = 0; index < table.size(); ++index) {
    const symbols::ElfSymbol symbol = table[index];
    if (symbol.section_index == SHN_UNDEF || (symbol.type != STT_FUNC && symbol.type != STT_GNU_IFUNC)) continue;
    exports_[table.name(symbol)].push_back({LinkAddress{symbol.value}, symbol.type == STT_GNU_IFUNC});
  }
}

std::optional<std::string_view> DynamicLinks::import_at(LinkAddress address) const {
  const std::optional<symbols::Symbol> stub = stubs_.find(raw(address));
  if (!stub) return std::nullopt;
  return stub->name.substr(0, stub->name.rfind('@'));
}

std::span<const DynamicLinks::Export> DynamicLinks::exports_named(std::string_view name) const {
  const auto found = exports_.find(name);
  return found == exports_.end() ? std::span<const Export>() : found->second;
}

}  // namespace scorch::unwind
