// Which events of a recording from a hybrid processor are one event, taken on different kinds of core.
#pragma once

#include <string>
#include <vector>

#include "perf/file/header.h"

namespace scorch::perfdata {

struct CoreEvent {
  struct Part {
    EventId event{};
    /// "cpu_atom"
    std::string pmu;
  };

  /// In the recording's order, each on another kind of core.
  std::vector<Part> parts;
  /// Whether the parts stand for the event on all cores, as opposed to one that was asked for on a single kind.
  bool is_sum = false;
  /// That of the sum: "cycles:u".
  std::string name;
};

/// Every event that counts on one kind of core is in exactly one of these. Empty for a processor of equal cores.
///
/// scorch notes in its recordings which events belong together. In perf's, they are those with the same encoding, or
/// with the same terms after the PMU's name, which is all that tells of an event whose code differs between the kinds.
std::vector<CoreEvent> find_core_events(const Header& header);

}  // namespace scorch::perfdata
