#pragma once

#include "sources/ingest/sample_counter.h"
#include "sources/ingest/timeline/charges.h"

namespace scorch::ingest {

/// Counts charges as the entries of `off-cpu`, `runnable` and `wall`, as far as the plan has those and its filter lets
/// them through. They have been clipped to its times already.
void count_charges(const Timeline& timeline, std::span<const Charge> charges, const CountingPlan& plan,
                   const process::Machine& machine, SampleCounter& counter);

}  // namespace scorch::ingest
