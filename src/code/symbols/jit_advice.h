#pragma once

#include <string_view>

namespace scorch::symbols {

/// How to make a program, given by the base name of its file, name the code that it generates.
std::string_view jit_advice_for(std::string_view program);

}  // namespace scorch::symbols
