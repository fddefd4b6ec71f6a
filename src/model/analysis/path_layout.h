#pragma once

#include "model/analysis/path_tree.h"

namespace scorch::analysis {

/// Puts each group's stacks in depth-first order. It works in passes over the stacks: their cache misses are
/// independent and overlap, where following one stack at a time would wait for each.
PathTree::Layout lay_out_paths(const profile::Profile& profile, const SampleGroups& groups, const LocationSteps& steps,
                               WorkerPool& pool);

}  // namespace scorch::analysis
