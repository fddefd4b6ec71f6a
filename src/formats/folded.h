#pragma once

#include "analysis/selection.h"
#include "base/output.h"

namespace scorch::formats {

/// "comm;outermost;...;innermost SAMPLES", one line per distinct stack, ordered by name.
void write_folded(Output& output, const profile::Profile& profile, const analysis::Selection& selection);

}  // namespace scorch::formats
