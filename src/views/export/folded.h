#pragma once

#include "base/output.h"
#include "model/analysis/selection.h"

namespace scorch::exports {

inline constexpr profile::Detail folded_detail{.stacks = true, .inlines = true, .whole_functions = true};

enum class FoldedCount : uint8_t {
  /// Where deep stacks were sampled less often, each sample counts as those that it stands for.
  samples,
  period,
};

/// "comm;outermost;...;innermost COUNT", one line per distinct stack, ordered by name.
void write_folded(Output& output, const profile::Profile& profile, const analysis::Selection& selection,
                  FoldedCount counted = FoldedCount::samples);

}  // namespace scorch::exports
