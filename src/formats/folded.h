#pragma once

#include "analysis/selection.h"
#include "base/output.h"

namespace scorch::formats {

enum class FoldedCount : uint8_t { samples, period };

/// "comm;outermost;...;innermost COUNT", one line per distinct stack, ordered by name.
void write_folded(Output& output, const profile::Profile& profile, const analysis::Selection& selection,
                  FoldedCount counted = FoldedCount::samples);

}  // namespace scorch::formats
