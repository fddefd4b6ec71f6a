#include "code/symbols/demangle_languages.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <vector>

#include "base/text.h"

// Otherwise libiberty declares a `basename` that clashes with the C library's.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#undef HAVE_DECL_BASENAME

namespace scorch::symbols {
namespace {

/// libiberty's D demangler recurses, and cannot be stopped. Each back reference, which starts with "Q", can at worst
/// double its output, so a name is left mangled if it is long or its references could expand beyond reason.
bool is_safe_for_d_demangler(std::string_view name) {
  constexpr size_t longest_name = 2048;
  constexpr uint64_t largest_expansion = 1 << 24;
  if (name.size() > longest_name) return false;
  // `expanded[n]` bounds the output for the first n bytes. A reference repeats some of the text between its target and
  // itself, and its distance is a number in base 26 whose last digit is in lower case.
  std::vector<uint64_t> expanded(name.size() + 1);
  for (size_t at = 0; at < name.size(); ++at) {
    expanded[at + 1] = expanded[at] + 1;
    if (name[at] != 'Q') continue;
    size_t distance = 0;
    for (size_t digit = at + 1; digit < name.size() && distance <= at; ++digit) {
      const bool is_last = name[digit] < 'A' || name[digit] > 'Z';
      distance = distance * 26 + static_cast<uint8_t>(name[digit] - (is_last ? 'a' : 'A'));
      if (is_last) break;
    }
    // A target that starts with a digit is an identifier, which holds no further references.
    if (distance > at || (name[at - distance] >= '0' && name[at - distance] <= '9')) continue;
    expanded[at + 1] += expanded[at] - expanded[at - distance];
    if (expanded[at + 1] > largest_expansion) return false;
  }
  return true;
}

}  // namespace

std::optional<std::string> demangled_ocaml(std::string_view name) {
  constexpr std::string_view prefix = "caml";
  if (!name.starts_with(prefix) || name.size() == prefix.size()) return std::nullopt;
  name.remove_prefix(prefix.size());
  // A module's name starts with a capital. The runtime's C functions start with "caml_".
  if (name.front() < 'A' || name.front() > 'Z') return std::nullopt;

  std::string text;
  while (!name.empty()) {
    const auto escaped =
        name[0] == '$' && name.size() >= 3 ? parse_integer<uint8_t>(name.substr(1, 2), 16) : std::nullopt;
    const bool is_dot = name.starts_with("__");
    text += escaped ? static_cast<char>(*escaped) : is_dot ? '.' : name[0];
    name.remove_prefix(escaped ? 3 : is_dot ? 2 : 1);
  }
  return text;
}

std::optional<std::string> demangled_d(std::string_view name) {
  if (!name.starts_with("_D") || !is_safe_for_d_demangler(name)) return std::nullopt;
  // "@plt" and the ".part.0" of a compiler's clone are no part of the mangling.
  const size_t suffix = std::min(name.find_first_of("@."), name.size());
  const std::string mangled(name.substr(0, suffix));
  const std::unique_ptr<char, decltype(&std::free)> text(dlang_demangle(mangled.c_str(), DMGL_NO_OPTS), &std::free);
  if (!text) return std::nullopt;
  return text.get() + std::string(name.substr(suffix));
}

}  // namespace scorch::symbols
