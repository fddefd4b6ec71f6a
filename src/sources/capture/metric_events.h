#pragma once

#include <string>
#include <vector>

#include "perf/metrics/choice.h"
#include "sources/capture/options.h"

namespace scorch::capture {

/// Adds the metrics to `options`, and after its own events those that they need. Gives warnings.
Result<std::vector<std::string>> add_metric_events(const metrics::Request& request, const kernel::EventRoots& roots,
                                                   CaptureOptions& options);

}  // namespace scorch::capture
