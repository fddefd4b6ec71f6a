#pragma once

#include <string>
#include <string_view>

namespace scorch::page {

/// For labels: "std::map<int, int>::find" becomes "std::map<…>::find". A name with unbalanced brackets stays whole.
std::string short_name(std::string_view name);

}  // namespace scorch::page
