// Chooses among a family's definitions, and writes a metric out until it names only events.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "perf/metrics/family.h"

namespace scorch::metrics {

struct Facts {
  Conditions conditions;
  /// How many operations an Arm core can issue in a cycle, or 0. Formulas know it as `pmu_slots`.
  uint64_t pmu_slots = 0;
  std::function<bool(const std::string& event)> has_event;
};

class Expander {
 public:
  /// The definitions must outlive it.
  Expander(std::span<const Definition> definitions, Facts facts);

  /// The error completes "NAME cannot be worked out here: ...".
  Result<Formula> expand(const std::string& name);
  /// The same for a formula of the user's. Its own events are taken to exist.
  Result<Formula> expand(const Formula& formula);

  /// The definitions that have been chosen so far, each after those that it uses.
  const std::vector<const Definition*>& chosen() const { return chosen_; }

 private:
  Result<std::string> text_of(const std::string& name);
  Result<std::string> choose(const std::string& name);
  Result<std::string> with_names_replaced(const Formula& formula);

  std::span<const Definition> definitions_;
  Facts facts_;
  std::map<std::string, Result<std::string>> texts_;
  std::vector<const Definition*> chosen_;
};

}  // namespace scorch::metrics
