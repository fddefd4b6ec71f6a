// Breaks printable text into lines.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace scorch {

/// Breaks at spaces. A word that is wider than `width` has a line of its own.
std::vector<std::string> wrap_words(std::string_view text, size_t width);

/// The same for a warning that may take only `most_lines`. Its last sentence is the fix, so what goes is the end of the
/// sentences before that.
std::vector<std::string> wrap_warning(std::string_view text, size_t width, size_t most_lines);

}  // namespace scorch
