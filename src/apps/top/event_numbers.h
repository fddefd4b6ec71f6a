#pragma once

#include <string>
#include <string_view>

namespace scorch::top {

/// An event list with kerneltop's numbers 0 to 6 spelled out: "3,2:u" becomes "cache-misses,cache-references:u".
std::string with_event_names(std::string_view list);

}  // namespace scorch::top
