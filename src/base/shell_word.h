#pragma once

#include <string>
#include <string_view>

namespace scorch {

/// The text as a shell must be given it to get one word. It has quotes only if it needs them.
std::string shell_word(std::string_view text);

}  // namespace scorch
