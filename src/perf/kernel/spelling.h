#pragma once

#include <span>
#include <string>
#include <string_view>

namespace scorch::kernel {

/// " Did you mean 'NAME'?" for the candidate that a slip of the hand would explain, or nothing.
std::string spelling_hint(std::string_view typed, std::span<const std::string> candidates);

}  // namespace scorch::kernel
