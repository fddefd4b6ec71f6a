// Which events a capture opens: the default one, a clock in place of missing cycles, and those that its options add.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sources/capture/open_events.h"

namespace scorch::capture {

/// "cycles", or "cpu-clock" where there are no hardware counters. Whatever needs the hardware itself, such as branch
/// records, gets "cycles" and so fails without it.
std::string_view default_event_name(const CaptureOptions& options);

/// Changes the events in `options` if it falls back to the clock. Adds to `warnings` what falls short of the options.
Result<OpenEvents> open_chosen_events(CaptureOptions& options, const SystemLimits& limits, Pid command_pid,
                                      std::vector<std::string>& warnings);

}  // namespace scorch::capture
