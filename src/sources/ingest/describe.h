#pragma once

#include <span>

#include "perf/file/header.h"
#include "sources/ingest/counts.h"

namespace scorch::ingest {

/// Fills in what a profile says of its recording as a whole: the machine, the times and the recorded events.
void describe_recording(const perfdata::Header& header, std::span<const Counts> counts, profile::Profile& profile);

}  // namespace scorch::ingest
