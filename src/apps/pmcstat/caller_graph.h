#pragma once

#include "base/output.h"
#include "model/profile/profile.h"

namespace scorch::pmcstat {

/// -G: for each event, a tree for each sampled function, with its callers beneath it: `depth` levels in all.
void write_caller_graph(Output& output, const profile::Profile& profile, uint32_t depth);

}  // namespace scorch::pmcstat
