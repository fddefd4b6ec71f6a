#pragma once

#include <string_view>

#include "base/result.h"
#include "model/profile/filter.h"

namespace scorch::cli {

/// Adds what perf's --time takes: "START,STOP" in seconds, with either left out and several separated by spaces; or
/// "10%/2" (the second tenth) and "0%-10%", several separated by commas.
Result<> add_time_filter(std::string_view text, profile::Filter& filter);

}  // namespace scorch::cli
