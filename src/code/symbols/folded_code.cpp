#include "code/symbols/folded_code.h"

#include <set>
#include <string>

namespace scorch::symbols {
namespace {

/// What all the symbols of one function have in common. It is empty for a symbol that follows a convention for aliases.
std::string function_identity(const FunctionSymbol& symbol) {
  // Versions, and suffixes such as ".localalias", mark further symbols of the same function.
  const std::string_view name = symbol.name.substr(0, symbol.name.find('@'));
  const bool is_mangled = name.starts_with("_Z") || name.starts_with("_R");
  // A constructor's or a destructor's variants demangle alike.
  if (is_mangled) return demangled(name.substr(0, name.find(".localalias")));
  // C libraries give a function its further names with weak symbols, or with leading underscores.
  if (symbol.is_weak || name.starts_with('_')) return {};
  return std::string(name.substr(0, name.find('.')));
}

}  // namespace

bool linker_can_fold(const elf::ElfFile& file) {
  if (file.find_section(".note.gnu.gold-version") != nullptr) return true;
  const auto comment = file.section(".comment");
  const std::string_view tools = comment ? as_text(comment->bytes) : std::string_view();
  return tools.find("LLD ") != std::string_view::npos || tools.find("mold ") != std::string_view::npos;
}

OtherNames folded_functions(std::string_view shown, std::span<const FunctionSymbol> symbols) {
  std::set<std::string> seen = {function_identity({.name = shown})};
  const bool shown_is_alias = seen.contains("");
  OtherNames others;
  for (const FunctionSymbol& symbol : symbols) {
    std::string identity = function_identity(symbol);
    if (!identity.empty() && seen.insert(std::move(identity)).second) others.add(symbol.name);
  }
  return shown_is_alias && others.count == 1 ? OtherNames() : others;
}

}  // namespace scorch::symbols
