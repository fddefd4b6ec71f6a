#pragma once

#include <string>
#include <string_view>

namespace scorch {

/// Replaces the template or generic arguments in a demangled name: "std::map<int, int>::find" becomes
/// "std::map<…>::find". Other angle brackets stay, such as those of "operator<" and of Rust's "<T as Trait>::f".
/// A name with unbalanced brackets is returned unchanged.
std::string short_name(std::string_view name, std::string_view ellipsis = "…");

/// Whether `typed` is `name` as a tree shows it or as a person remembers it: with "<...>" or "<…>" for the arguments of
/// all its templates, or without tags such as "[abi:cxx11]".
bool is_short_for(std::string_view typed, std::string_view name);

}  // namespace scorch
