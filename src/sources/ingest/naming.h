#pragma once

#include <span>
#include <string>

#include "base/parallel.h"
#include "code/symbols/symbolizer.h"
#include "model/profile/profile.h"

namespace scorch::ingest {

/// Gives `profile`, which has its modules and its detail, one location for each of the sorted and distinct
/// `addresses`, with their functions and frames.
void name_locations(profile::Profile& profile, std::span<const CodeAddress> addresses, symbols::Symbolizer& symbolizer,
                    WorkerPool& pool);

/// The function that `name_locations` finds at one address. Its text points into `symbol` and into `names`.
profile::Function function_at(const symbols::ModuleNames& names, const Module& module, const CodeAddress& address,
                              std::string& symbol);

}  // namespace scorch::ingest
