#include "code/symbols/folded_code.h"

#include <algorithm>
#include <set>
#include <string>

#include "code/symbols/signature.h"

namespace scorch::symbols {
namespace {

bool is_cpp_or_rust(std::string_view name) {
  return name.starts_with("_Z") || name.starts_with("_R");
}

/// Whether some name also appears behind a reserved prefix, as "malloc" does in "__libc_malloc". That marks a library's
/// function and its aliases even where mold has made the weak ones local.
bool has_internal_alias(std::span<const FunctionSymbol> symbols) {
  constexpr size_t most_aliases = 32;
  if (symbols.size() > most_aliases) return false;
  return std::ranges::any_of(symbols, [&](const FunctionSymbol& internal) {
    if (!internal.name.starts_with('_') || is_cpp_or_rust(internal.name)) return false;
    return std::ranges::any_of(symbols, [&](const FunctionSymbol& other) {
      return other.name.size() < internal.name.size() && internal.name.ends_with(other.name);
    });
  });
}

/// What all the symbols of one function have in common. It is empty for a symbol that follows a convention for aliases.
std::string function_identity(const FunctionSymbol& symbol) {
  // Versions, and suffixes such as ".localalias", mark further symbols of the same function.
  const std::string_view name = symbol.name.substr(0, symbol.name.find('@'));
  // A constructor's or a destructor's variants have one signature, and overloads do not.
  if (is_cpp_or_rust(name)) return signature_of(name.substr(0, name.find(".localalias"))).text;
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
  if (has_internal_alias(symbols)) return {};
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
