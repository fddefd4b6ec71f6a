#include "sources/ingest/data_names.h"

#include "code/process/data_address.h"

namespace scorch::ingest {
namespace {

DataName region_name(const Module& module) {
  if (module.kind == ModuleKind::unknown) return {};
  const std::string name = module.path == "//anon" ? "[anon]" : module.name;
  return {name.starts_with('[') ? name : "[" + name + "]", name};
}

}  // namespace

std::optional<symbols::Symbol> DataNames::symbol_at(const CodeAddress& address) {
  const Module& module = workspace_.machine.modules()[address.module];
  if (module.kind == ModuleKind::unknown || module.kind == ModuleKind::anonymous) return std::nullopt;
  const symbols::ModuleNames*& names = names_[address.module];
  if (names == nullptr) names = &workspace_.symbolizer.names_for(module);

  std::optional<symbols::Symbol> symbol = names->data_symbol_at(address);
  if (!symbol) symbol = names->symbol_at(address);
  return symbol && !symbol->name.empty() ? symbol : std::nullopt;
}

const DataName& DataNames::at(process::Locator& locator, RuntimeAddress address) {
  const Modules& modules = workspace_.machine.modules();
  const process::DataPlace place = process::locate_data(locator, address);
  if (const std::optional<symbols::Symbol> symbol = symbol_at(place.in_binary)) {
    const auto [entry, is_new] = variables_.try_emplace({symbol->start, place.in_binary.module});
    if (is_new) entry->second = {symbols::demangled(symbol->name), modules[place.in_binary.module].name};
    return entry->second;
  }
  const auto [entry, is_new] = regions_.try_emplace(place.mapped.module);
  if (is_new) entry->second = region_name(modules[place.mapped.module]);
  return entry->second;
}

}  // namespace scorch::ingest
