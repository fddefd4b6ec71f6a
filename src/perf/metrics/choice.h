// From -M, --topdown and --metric to the formulas that hold on this machine.
#pragma once

#include <string>
#include <vector>

#include "perf/metrics/cores.h"

namespace scorch::metrics {

struct Request {
  /// Names of metrics and of sets, in any letter case.
  std::vector<std::string> names;
  /// 0 for no top-down metrics.
  unsigned topdown_level = 0;
  std::vector<OwnMetric> own;

  bool empty() const { return names.empty() && topdown_level == 0 && own.empty(); }
};

struct ChosenMetric {
  std::string name;
  std::string unit;
  /// It names only events, all of which `core` has.
  Formula formula;
  Core* core = nullptr;
};

struct MissingMetric {
  std::string name;
  /// Completes "NAME cannot be worked out here: ...".
  std::string reason;
};

struct Choice {
  std::vector<ChosenMetric> metrics;
  /// Those that were asked for by their own names, and sets of which the machine has nothing.
  std::vector<MissingMetric> missing;
  std::vector<std::string> warnings;
};

/// The user's own formulas go to `any_core`, unless they use a built-in metric.
Result<Choice> choose_metrics(const Request& request, Conditions conditions, std::span<Core> cores, Core& any_core);

}  // namespace scorch::metrics
