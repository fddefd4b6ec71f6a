#include "views/page/short_name.h"

namespace scorch::page {
namespace {

bool is_word_letter(char letter) {
  return letter == '_' || (letter >= '0' && letter <= '9') || (letter >= 'a' && letter <= 'z') ||
         (letter >= 'A' && letter <= 'Z');
}

/// Not the bracket of "operator<", nor of Rust's "<T as Trait>::f" or Python's "py::<module>".
bool opens_arguments(std::string_view before) {
  if (before.empty() || before.ends_with("operator")) return false;
  return is_word_letter(before.back()) || before.ends_with("< ") || before.ends_with("operator>>") ||
         before.ends_with("operator()");
}

}  // namespace

std::string short_name(std::string_view name) {
  std::string label;
  size_t depth = 0;
  for (size_t index = 0; index < name.size(); ++index) {
    const char letter = name[index];
    if (letter == '<' && (depth > 0 || opens_arguments(name.substr(0, index)))) {
      ++depth;
    } else if (depth == 0) {
      label += letter;
    } else if (letter == '>' && name[index - 1] != '-' && --depth == 0) {
      label += "<…>";
    }
  }
  return depth == 0 ? label : std::string(name);
}

}  // namespace scorch::page
