#include "views/page/labels.h"

#include <algorithm>
#include <cctype>

namespace scorch::page {
namespace {

/// A scope whose name says nothing without the one before it.
bool is_nameless_scope(std::string_view rest) {
  return rest.starts_with('{') || rest.starts_with("$_");
}

/// Java's "java.util.HashMap.get" and Go's "example.org/pkg/store.Get" have no "::".
size_t end_of_packages(std::string_view label) {
  if (label.find_first_of(" [") != std::string_view::npos) return 0;
  if (const size_t slash = label.rfind('/'); slash != std::string_view::npos) return slash + 1;
  const size_t last_dot = label.rfind('.');
  for (size_t dot = label.find('.'); dot < last_dot; dot = label.find('.', dot + 1)) {
    if (std::isupper(static_cast<uint8_t>(label[dot + 1])) != 0) return dot + 1;
  }
  return 0;
}

}  // namespace

std::string_view own_name(std::string_view label) {
  size_t start = 0;
  int depth = 0;
  for (size_t index = 0; index + 2 < label.size(); ++index) {
    const char letter = label[index];
    if (letter == '(' || letter == '<' || letter == '[') ++depth;
    if (letter == ')' || letter == '>' || letter == ']') --depth;
    if (depth != 0 || label.compare(index, 2, "::") != 0) continue;
    const std::string_view rest = label.substr(index + 2);
    if (is_nameless_scope(rest) || rest.starts_with("<…>")) break;
    start = index + 2;
    // The brackets of an operator's name do not pair up.
    if (rest.starts_with("operator")) break;
  }
  return label.substr(start != 0 ? start : end_of_packages(label));
}

std::string_view without_outer_scopes(std::string_view label, size_t most_letters) {
  if (label.size() <= most_letters) return label;
  const size_t own_start = label.size() - own_name(label).size();
  const size_t scope_end = label.find("::", std::max<size_t>(label.size() - most_letters, 2) - 2);
  return label.substr(scope_end < own_start ? scope_end + 2 : own_start);
}

}  // namespace scorch::page
