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

/// The name that `name_locations` gives the function at one address.
std::string function_name_at(const symbols::ModuleNames& names, const CodeAddress& address);

}  // namespace scorch::ingest
