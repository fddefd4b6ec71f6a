// The data files in families/, each of which says how a family of processors gives the built-in metrics.
// docs/internals/metrics.md has their format.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "perf/metrics/formula.h"

namespace scorch::metrics {

/// What a definition may depend on, apart from its events.
struct Conditions {
  /// Cores run two threads.
  bool smt = false;
  /// The counts are sums over all threads of whole cores.
  bool whole_cores = false;
  /// The events are counted, and not sampled.
  bool counting = false;

  bool are_met_by(const Conditions& facts) const {
    return (!smt || facts.smt) && (!whole_cores || facts.whole_cores) && (!counting || facts.counting);
  }
};

struct Definition {
  std::string name;
  Conditions conditions;
  /// The name with its conditions, as the file has them.
  std::string head;
  Formula formula;
};

struct Family {
  /// The file's name without its ending.
  std::string name;
  std::string title;
  /// The name of the family that has what this one lacks. Empty only for the generic one.
  std::string parent;
  /// Wildcards for `Core::id`.
  std::vector<std::string> cpus;
  /// The terms of the core's PMU, by the vendor's name for the event.
  std::map<std::string, std::string> events;
  /// Of several with one name, the first that suits the machine holds.
  std::vector<Definition> definitions;
};

Result<Family> parse_family(std::string_view name, std::string_view text);

/// All built-in families, each with only what its own file says.
Result<std::vector<Family>> built_in_families();

/// The family of a core such as "intel-6-55/cpu", or else the generic one, with all that it inherits.
Family family_of_core(std::span<const Family> families, const std::string& core_id);

}  // namespace scorch::metrics
