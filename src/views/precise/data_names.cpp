#include "views/precise/data_names.h"

#include "code/process/data_address.h"

namespace scorch::precise {
namespace {

DataName region_name(const Module& module) {
  const std::string name = module.path == "//anon" ? "[anon]" : module.name;
  return {name.starts_with('[') ? name : "[" + name + "]", name};
}

}  // namespace

DataNames::DataNames(ingest::Recording& recording) : symbols_(recording) {
  const std::string unknown(script::unknown_name);
  regions_[ModuleId::unknown] = names_.add({unknown, unknown});
}

DataId DataNames::at(process::Locator& locator, RuntimeAddress address) {
  const process::DataPlace place = process::locate_data(locator, address);
  if (const auto symbol = symbols_.data_symbol_at(place.in_binary)) {
    const auto [entry, is_new] = variables_.try_emplace({symbol->start, place.in_binary.module});
    if (is_new) entry->second = names_.add({std::string(symbol->name), symbols_.module_of(place.in_binary).name});
    return entry->second;
  }
  const auto [entry, is_new] = regions_.try_emplace(place.mapped.module);
  if (is_new) entry->second = names_.add(region_name(symbols_.module_of(place.mapped)));
  return entry->second;
}

}  // namespace scorch::precise
