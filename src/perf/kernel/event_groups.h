// Arranges events in groups that the kernel accepts.
#pragma once

#include <span>
#include <vector>

#include "perf/kernel/pmu_catalog.h"

namespace scorch::kernel {

struct GroupMember {
  /// The place of the event that it was made from.
  size_t source = 0;
  EventSpec event;
};

/// Makes one group of `events`, or else one for each PMU, since the kernel takes no group that spans two hardware PMUs.
/// Members that can count anywhere, as software events do, join the group of every kind of core. Among uncore PMUs they
/// join the first.
std::vector<GroupMember> group_by_pmu(std::span<const EventSpec> events);

/// Whether `event` is one of the top-down metrics that Intel's big cores have had since Ice Lake.
bool is_topdown_metric(const EventSpec& event, const Pmu& pmu);

/// The kernel counts those only in a group that `slots` leads. This moves that event to the front of each such group,
/// or adds it there. The metrics that are in no group get one together, as each PMU can count one at a time.
void lead_topdown_metrics(std::vector<EventSpec>& events);

}  // namespace scorch::kernel
