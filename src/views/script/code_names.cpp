#include "views/script/code_names.h"

#include <fmt/core.h>

#include <algorithm>

namespace scorch::script {

const Module& CodeNames::module_of(const CodeAddress& address) const {
  return recording_.machine().modules()[address.module];
}

const symbols::ModuleNames* CodeNames::names_of(const CodeAddress& address) {
  const Module& module = module_of(address);
  if (module.kind == ModuleKind::unknown || module.kind == ModuleKind::truncated ||
      module.kind == ModuleKind::anonymous) {
    return nullptr;
  }
  return &recording_.symbolizer().names_for(module);
}

std::string_view CodeNames::demangled(std::string_view name) {
  const auto [entry, is_new] = demangled_.try_emplace(name);
  if (is_new) {
    entry->second =
        strings_.keep((recording_.options().demangles ? symbols::demangled(name) : std::string(name)) + '\0');
    entry->second.remove_suffix(1);
  }
  return entry->second;
}

std::optional<symbols::Symbol> CodeNames::symbol_at(const CodeAddress& address) {
  const symbols::ModuleNames* names = names_of(address);
  if (names == nullptr) return std::nullopt;
  std::optional<symbols::Symbol> symbol = names->symbol_at(address);
  if (!symbol || symbol->name.empty()) {
    nameless_.resize(recording_.machine().modules().size());
    ++nameless_[address.module];
    return std::nullopt;
  }
  symbol->name = demangled(symbol->name);
  return symbol;
}

std::optional<symbols::Symbol> CodeNames::data_symbol_at(const CodeAddress& address) {
  const symbols::ModuleNames* names = names_of(address);
  if (names == nullptr) return std::nullopt;
  std::optional<symbols::Symbol> symbol = names->data_symbol_at(address);
  if (!symbol) symbol = names->symbol_at(address);
  if (!symbol || symbol->name.empty()) return std::nullopt;
  symbol->name = demangled(symbol->name);
  return symbol;
}

const std::vector<symbols::SourceFrame>& CodeNames::source_at(const CodeAddress& address) {
  source_.clear();
  if (const symbols::ModuleNames* names = names_of(address)) names->append_source(address, source_);
  if (source_.empty()) source_.emplace_back();
  for (symbols::SourceFrame& frame : source_) {
    frame.function = frame.function.empty() ? unknown_name : demangled(frame.function);
  }
  return source_;
}

CodeAddress CodeNames::locate(process::Locator& locator, RuntimeAddress address, Timestamp time) {
  CodeAddress code = locator.user_mapping(address).locate(address);
  if (code.module == ModuleId::unknown && raw(address) != 0) code = locator.kernel_mapping(address).locate(address);
  if (module_of(code).kind == ModuleKind::jit) code.generation = names_of(code)->generation_at(address, time);
  return code;
}

std::vector<std::string> CodeNames::warnings() {
  std::vector<ModuleId> modules;
  for (const ModuleId id : nameless_.ids()) {
    if (nameless_[id] != 0) modules.push_back(id);
  }
  std::stable_sort(modules.begin(), modules.end(), [&](ModuleId a, ModuleId b) { return nameless_[a] > nameless_[b]; });

  // A recording from another machine has hundreds, mostly for one reason.
  constexpr size_t most_shown = 3;
  std::vector<std::string> warnings;
  size_t count = 0;
  for (const ModuleId id : modules) {
    const CodeAddress address = {.module = id};
    const std::string problem = names_of(address)->problem();
    if (problem.empty() || ++count > most_shown) continue;
    warnings.push_back(fmt::format("{} has no names: {}", module_of(address).name, problem));
  }
  if (count > most_shown) warnings.push_back(fmt::format("{} more binaries have no names.", count - most_shown));
  return warnings;
}

std::string script_path_of(const Module& module) {
  switch (module.kind) {
    case ModuleKind::unknown:
    case ModuleKind::truncated:
      return std::string(unknown_name);
    case ModuleKind::jit:
      return module.path;
    case ModuleKind::kernel:
      return module.name;
    case ModuleKind::kernel_module:
      // perf knows a module by its path only if the recording lists that path with a build id.
      return module.build_id.empty() ? module.name : module.path;
    default:
      return module.path.empty() ? module.name : module.path;
  }
}

}  // namespace scorch::script
