// The events that metrics need, in groups that fit the counters. See docs/internals/metrics.md.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "perf/metrics/choice.h"
#include "perf/records/metric.h"

namespace scorch::metrics {

struct Plan {
  /// To be opened after the user's own events. The places in `metrics` count both.
  std::vector<kernel::EventSpec> events;
  records::Metrics metrics;
  std::vector<MissingMetric> missing;
  std::vector<std::string> warnings;
};

/// `own_events` are those of -e, and `cpus` the chosen CPUs or else empty.
Result<Plan> plan_metrics(const Request& request, Conditions conditions, std::span<const kernel::EventSpec> own_events,
                          std::span<const int> cpus, const kernel::EventRoots& roots);

}  // namespace scorch::metrics
