// The kinds of core of a machine, and the events that their formulas name.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "perf/kernel/event_roots.h"
#include "perf/kernel/event_spec.h"
#include "perf/metrics/expansion.h"

namespace scorch::metrics {

/// One kind of core. It remembers each event that it has looked up, since a probe must be set only once.
class Core {
 public:
  /// One for each core PMU, or else a single one that has the generic family. The roots must outlive them.
  static Result<std::vector<Core>> all_of(const kernel::EventRoots& roots);
  /// Stands for all kinds together, and has no definitions.
  explicit Core(const kernel::EventRoots& roots) : roots_(&roots) {}

  const Family& family() const { return family_; }
  /// The PMU's name on a hybrid processor, and otherwise empty.
  const std::string& kind() const { return kind_; }

  /// What an event in a formula stands for on this core. The events add up, and none of them follows a leader.
  const Result<std::vector<kernel::EventSpec>>& events_of(const std::string& name);
  /// For an `Expander`, which must not outlive this. `conditions.smt` is found out here.
  Facts facts(Conditions conditions);

 private:
  Result<std::vector<kernel::EventSpec>> look_up(const std::string& name) const;
  bool has_event(const std::string& name, bool counting);

  const kernel::EventRoots* roots_;
  Family family_;
  std::string pmu_;
  std::string kind_;
  uint64_t slots_ = 0;
  std::map<std::string, Result<std::vector<kernel::EventSpec>>> events_;
};

/// "intel-6-55", "amd-19-11" or "arm-41-d49-r0p2" for one of the machine's CPUs, or else nothing.
std::string processor_id(const std::string& sysfs, int cpu);

}  // namespace scorch::metrics
