// Ties a metric's formula to the places that its events got.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "perf/metrics/choice.h"
#include "perf/records/metric.h"

namespace scorch::metrics {

/// Groups take turns on the counters, so each samples a different part of the time. A formula that spans several is
/// put right by this event, which each of them has.
inline constexpr std::string_view yardstick = "cycles";

/// Those of a metric's events that went into one group. Most metrics have one part.
struct PlacedPart {
  /// By the event's name in the formula.
  std::map<std::string, std::vector<uint32_t>> places;
  /// Its counts must be scaled to the time of the first part.
  bool needs_yardstick = false;
};

Result<records::Metric> bind_metric(const ChosenMetric& metric, std::span<const PlacedPart> parts);

}  // namespace scorch::metrics
