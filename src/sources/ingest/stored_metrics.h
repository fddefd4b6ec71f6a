#pragma once

#include "model/profile/profile.h"
#include "perf/file/header.h"

namespace scorch::ingest {

/// Gives the profile the metrics that its recording holds. Call it once the kinds of core have been added up, and only
/// if no filter has emptied some of the events.
void add_stored_metrics(const perfdata::Header& header, profile::Profile& profile);

}  // namespace scorch::ingest
