// The manglings that are not derived from that of C++. Each function gives nothing for a name of another language.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace scorch::symbols {

/// "camlList__map_123" is "List.map_123", as in perf.
std::optional<std::string> demangled_ocaml(std::string_view name);
/// "_D3app4spinFiZi" is "app.spin(int)".
std::optional<std::string> demangled_d(std::string_view name);

}  // namespace scorch::symbols
