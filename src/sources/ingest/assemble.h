#pragma once

#include <vector>

#include "sources/ingest/counts.h"
#include "sources/ingest/sample_counter.h"

namespace scorch::ingest {

/// Joins the workers' counts into one profile, names it, and applies the part of the filter that needs names.
profile::Profile assemble_profile(std::vector<Counts> counts, const CountingPlan& plan, Workspace& workspace);

}  // namespace scorch::ingest
