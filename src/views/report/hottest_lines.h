#pragma once

#include <string>
#include <vector>

#include "model/profile/profile.h"

namespace scorch::report {

/// The summary's first three functions, each as a printable line of under 80 columns with its share and source line.
std::vector<std::string> hottest_function_lines(const profile::Profile& profile, EventId event);

}  // namespace scorch::report
