#pragma once

#include <string>
#include <vector>

#include "perf/metrics/choice.h"
#include "sources/capture/options.h"

namespace scorch::capture {

/// Adds the metrics to `options`, and after its own events those that they need. Those take stacks only
/// `with_stacks`, since a stack for each of a dozen events costs much. They keep to `level`, as in
/// `kernel::keep_to_level`. Gives warnings.
Result<std::vector<std::string>> add_metric_events(const metrics::Request& request, const kernel::EventRoots& roots,
                                                   bool with_stacks, CpuLevel level, CaptureOptions& options);

}  // namespace scorch::capture
