#pragma once

#include <string>

#include "base/text_style.h"
#include "model/profile/profile.h"

namespace scorch::report {

/// A function's printable name for a tree or the summary, where no column has its binary. `is_short` leaves out the
/// arguments of templates.
std::string function_label(const profile::Profile& profile, profile::FunctionId function, bool is_short,
                           const TextStyle& style);

}  // namespace scorch::report
