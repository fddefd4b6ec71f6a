// One event's samples as costs at instructions and on the calls between functions. Inlined calls are not calls here.
#pragma once

#include <vector>

#include "model/analysis/selection.h"

namespace scorch::analysis {

struct CallGraph {
  struct Cost {
    profile::LocationId location{};
    Weight weight;
  };

  struct Arc {
    /// The call instruction. Not set in `roots`.
    profile::LocationId site{};
    profile::FunctionId callee{};
    /// The first of the callee's locations that the arc leads to.
    profile::LocationId target{};
    /// How often the call stands in the samples' stacks.
    uint64_t count = 0;
    /// Of the samples in which this is the outermost call of the callee. So the arcs and roots that lead to a function
    /// add up to its inclusive cost, also under recursion.
    Weight weight;
  };

  /// Of the sampled instructions, in the order of their ids.
  std::vector<Cost> costs;
  /// By site, then by callee.
  std::vector<Arc> arcs;
  /// To the outermost frames, by callee.
  std::vector<Arc> roots;
};

CallGraph build_call_graph(const profile::Profile& profile, const Selection& selection);

}  // namespace scorch::analysis
