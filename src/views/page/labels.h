// Fits a function's name into a box. A long name gives up its scopes first, since its end tells it from its neighbours.
#pragma once

#include <string_view>

namespace scorch::page {

/// The end of `label` without namespaces, classes or packages: "find" of "std::map<…>::find". A lambda keeps the
/// function that holds it.
std::string_view own_name(std::string_view label);

/// Drops scopes, outermost first, until the label has at most that many bytes or only its own name is left.
/// `fitLabel` in web/logic/text.js does the same for the page, where widths change.
std::string_view without_outer_scopes(std::string_view label, size_t most_letters);

}  // namespace scorch::page
