#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

namespace scorch::cli {

/// In any letter case. `ending` is in lower case, such as ".svg".
bool has_ending(std::string_view path, std::string_view ending);

/// The format that was `given`, or else the one of `formats` that the ending of the output's `path` names, or else
/// "text". It warns of an ending that only another command writes.
std::string settle_format(const std::string& given, std::string_view path,
                          std::initializer_list<std::string_view> formats);

}  // namespace scorch::cli
