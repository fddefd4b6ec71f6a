#include "base/lists.h"

#include <array>
#include <cctype>

#include "base/text.h"

namespace scorch {
namespace {

bool ends_in_operator_keyword(std::string_view text) {
  constexpr std::string_view keyword = "operator";
  if (!text.ends_with(keyword)) return false;
  text.remove_suffix(keyword.size());
  return text.empty() || (std::isalnum(static_cast<unsigned char>(text.back())) == 0 && text.back() != '_');
}

/// The length of the sign at `at` if it only looks like a bracket or a separator, and otherwise 0.
size_t operator_sign_length(std::string_view text, size_t at) {
  const std::string_view rest = text.substr(at);
  if (rest.starts_with("->")) return 2;
  if (!ends_in_operator_keyword(text.substr(0, at))) return 0;
  // A C function may be called "operator", so a comma that another name follows still separates.
  if (rest.starts_with(','))
    return rest.size() == 1 || std::string_view(",(<").find(rest[1]) != std::string_view::npos ? 1 : 0;
  constexpr std::array<std::string_view, 5> signs = {"<=>", "<<", ">>", "<", ">"};
  for (const std::string_view sign : signs) {
    if (rest.starts_with(sign)) return sign.size();
  }
  return 0;
}

/// Where the item at the start of `text` ends. If a bracket is never closed, that is at the first comma.
size_t list_item_end(std::string_view text) {
  size_t depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (const size_t length = operator_sign_length(text, at); length > 0) {
      at += length - 1;
    } else if (text[at] == ',' && depth == 0) {
      return at;
    } else if (std::string_view("<([{").find(text[at]) != std::string_view::npos) {
      ++depth;
    } else if (depth > 0 && std::string_view(">)]}").find(text[at]) != std::string_view::npos) {
      --depth;
    }
  }
  return depth == 0 ? std::string_view::npos : text.find(',');
}

}  // namespace

std::vector<std::string_view> split_list(std::string_view text) {
  std::vector<std::string_view> items;
  while (!text.empty()) {
    const size_t end = list_item_end(text);
    if (const std::string_view item = trimmed(text.substr(0, end)); !item.empty()) items.push_back(item);
    text = end == std::string_view::npos ? std::string_view() : text.substr(end + 1);
  }
  return items;
}

std::vector<std::string_view> split_words(std::string_view text) {
  constexpr std::string_view separators = ", \t\r\n";
  std::vector<std::string_view> words;
  for (size_t start = text.find_first_not_of(separators); start != std::string_view::npos;) {
    const size_t end = text.find_first_of(separators, start);
    words.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return words;
}

}  // namespace scorch
