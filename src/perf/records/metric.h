// A formula over the counts of events, as a recording stores it. perf/metrics makes and evaluates them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace scorch::records {

struct Metric {
  std::string name;
  /// Set if it holds for only one kind of core: "cpu_atom".
  std::string pmu;
  /// "%" for a share, whose formula gives a fraction.
  std::string unit;
  /// It names only events, and no other metric.
  std::string formula;
  /// For each of `Formula::events`, the places of the events that add up to it.
  std::vector<std::vector<uint32_t>> events;

  bool is_share() const { return unit == "%"; }
  /// "ipc", or "cpu_atom/ipc".
  std::string full_name() const { return pmu.empty() ? name : pmu + '/' + name; }
};

struct Metrics {
  std::vector<Metric> list;
  /// The places of the events that are there only for the metrics.
  std::vector<uint32_t> added_events;
  /// Whether the events are more than the hardware can count at once.
  bool take_turns = false;
};

}  // namespace scorch::records
