// What `scorch list metrics` shows.
#pragma once

#include <string>
#include <vector>

#include "perf/kernel/event_roots.h"
#include "perf/metrics/family.h"

namespace scorch::metrics {

struct ListedFamily {
  /// For this machine, it has only the definitions that hold here and the events that they use.
  Family family;
  bool is_this_machine = false;
  /// The PMU's name on a hybrid processor.
  std::string kind;
};

/// One for each of this machine's kinds of core, and then with `all` each built-in family as its file has it.
Result<std::vector<ListedFamily>> list_families(const kernel::EventRoots& roots, bool all);

}  // namespace scorch::metrics
