#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "perf/file/header.h"
#include "perf/kernel/event_spec.h"

namespace scorch::capture {

/// What a recording of `specs` that starts now says of this machine and of itself.
Result<perfdata::Features> host_features(std::span<const kernel::EventSpec> specs,
                                         std::vector<std::string> command_line);

/// Sets the description and the id of the CPU from the start of /proc/cpuinfo.
void describe_cpu(std::string_view cpuinfo, perfdata::Features& features);

}  // namespace scorch::capture
