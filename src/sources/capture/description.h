#pragma once

#include <span>
#include <string>

#include "perf/records/event.h"
#include "sources/capture/options.h"

namespace scorch::capture {

bool samples_kernel(std::span<const kernel::EventSpec> specs);

/// See `Capture::describe`. The other arguments are what that class gives under the same names.
std::string describe_capture(const CaptureOptions& options, std::span<const kernel::EventSpec> specs,
                             const records::EventTable& events, const Result<>& bpf_use);

}  // namespace scorch::capture
