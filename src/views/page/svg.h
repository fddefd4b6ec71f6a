#pragma once

#include "base/output.h"
#include "model/analysis/selection.h"

namespace scorch::page {

inline constexpr profile::Detail svg_detail = {.stacks = true, .inlines = true, .whole_functions = true};

/// A still flame graph without scripts, light or dark as its viewer prefers. It names the `filters` that narrowed the
/// profile.
void write_flame_svg(Output& output, const profile::Profile& profile, const analysis::Selection& selection,
                     std::span<const std::string> filters = {});

}  // namespace scorch::page
