#include "base/short_name.h"

namespace scorch {
namespace {

bool is_word_letter(char letter) {
  return letter == '_' || (letter >= '0' && letter <= '9') || (letter >= 'a' && letter <= 'z') ||
         (letter >= 'A' && letter <= 'Z');
}

/// After "::", a bracket may hold Rust's generic arguments, as in "drop_in_place::<alloc::string::String>". It may also
/// be part of the name, as in Rust's "slice::<impl [T]>::len", Python's "py::<module>" and Java's "String::<init>".
/// Only arguments that hold a path are long enough to matter.
bool starts_with_rust_arguments(std::string_view inside) {
  return !inside.starts_with("impl ") && inside.substr(0, inside.find('>')).find("::") != std::string_view::npos;
}

/// Whether the '<' between `before` and `after` opens a list of arguments.
bool opens_arguments(std::string_view before, std::string_view after) {
  if (before.empty()) return false;
  const std::string_view stem = before.substr(0, before.find_last_not_of("+-*/%^&|~!=<>,()[] ") + 1);
  if (stem.ends_with("operator")) {
    // The brackets of "operator<" and "operator<<" are their names. A space comes between those and their arguments.
    return stem.size() < before.size() && before.back() != '<';
  }
  if (before.ends_with("::")) return starts_with_rust_arguments(after);
  // A square bracket ends an ABI tag, as in "to_string[abi:cxx11]<int>".
  return is_word_letter(before.back()) || before.back() == ']';
}

std::string without_abi_tags(std::string name) {
  for (size_t tag = name.find("[abi:"); tag != std::string::npos; tag = name.find("[abi:", tag)) {
    const size_t end = name.find(']', tag);
    name.erase(tag, end == std::string::npos ? end : end + 1 - tag);
  }
  return name;
}

}  // namespace

bool is_short_for(std::string_view typed, std::string_view name) {
  std::string shown(name);
  if (typed.find("<...>") != std::string_view::npos) shown = short_name(name, "...");
  if (typed.find("<…>") != std::string_view::npos) shown = short_name(name);
  return shown == typed || without_abi_tags(shown) == typed;
}

std::string short_name(std::string_view name, std::string_view ellipsis) {
  std::string label;
  size_t depth = 0;
  for (size_t index = 0; index < name.size(); ++index) {
    const char letter = name[index];
    if (letter == '<' && (depth > 0 || opens_arguments(name.substr(0, index), name.substr(index + 1)))) {
      ++depth;
    } else if (depth == 0) {
      label += letter;
    } else if (letter == '>' && name[index - 1] != '-' && --depth == 0) {
      label.append("<").append(ellipsis).append(">");
    }
  }
  return depth == 0 ? label : std::string(name);
}

}  // namespace scorch
