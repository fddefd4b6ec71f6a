#pragma once

#include "code/symbols/symbolizer.h"
#include "model/profile/profile.h"

namespace scorch::ingest {

/// Fills `Health::shared_names` for a profile whose locations have their names and are in order of address.
void note_shared_names(profile::Profile& profile, symbols::Symbolizer& symbolizer);

}  // namespace scorch::ingest
