#pragma once

#include <string>
#include <vector>

#include "perf/records/event.h"
#include "sources/capture/stats.h"
#include "sources/recorder/target_watch.h"

namespace scorch::recorder {

/// Why a recording lacks samples that its user will expect, each cause with its fix. Only the recorder can know these,
/// so it stores the sentences for every later view. Empty when all is well, or when the run was simply too short.
std::vector<std::string> explain_missing_samples(const kernel::Target& target, const records::EventTable& events,
                                                 const capture::CaptureStats& stats, const TargetActivity& activity);

}  // namespace scorch::recorder
