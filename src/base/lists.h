// Lists as people type them on a command line.
#pragma once

#include <string_view>
#include <vector>

namespace scorch {

/// The items between commas, without the spaces around them and without empty ones. A comma inside brackets, as in
/// `map<int, int>::at` or `f(int, char)`, belongs to its item, and so does that of `operator,`.
std::vector<std::string_view> split_list(std::string_view text);

/// For items that never hold a space, such as ids: what stands between commas, spaces and ends of lines.
std::vector<std::string_view> split_words(std::string_view text);

}  // namespace scorch
