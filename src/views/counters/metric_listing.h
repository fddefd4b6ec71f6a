// How `list metrics` prints.
#pragma once

#include <span>

#include "base/output.h"
#include "perf/metrics/listing.h"

namespace scorch::counters {

void write_metrics_text(std::span<const metrics::ListedFamily> families, bool with_descriptions, Output& output);
void write_metrics_json(std::span<const metrics::ListedFamily> families, Output& output);
/// Each name that -M takes for them, once.
void write_metric_names(std::span<const metrics::ListedFamily> families, Output& output);

}  // namespace scorch::counters
