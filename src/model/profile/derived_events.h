// Events that are read out of the samples of a recorded event: its memory accesses, fetches, ops or branches.
//
// A profile that was loaded with a `Detail::subject` has them after its recorded events. They have entries, stacks and
// totals like any other, so every view can show them. One sample may count in several, and a sample's 32 branches are
// 32 samples of the derived event. Whatever judges the recording itself must therefore look at recorded events only.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "model/profile/profile.h"

namespace scorch::profile {

/// "accesses", "fetches", "ops" or "branches". Empty for the kinds of recorded events.
std::string_view derived_name(EventKind kind);

/// Adds the event, without samples yet, under a name such as "ibs_op//:accesses".
EventId add_derived_event(Profile& profile, EventId recorded, EventKind kind);

/// What picks the recorded event, if `wanted` names one that is derived from it. Otherwise `wanted` itself.
std::string_view recorded_name(std::string_view wanted);

/// Where a derived event's samples have latencies, makes those its periods, so that shares are of the cycles spent.
void weigh_by_latency(Profile& profile);

/// For a view that takes all events as equals, such as an export: leaves the derived events alone in the profile,
/// weighed by latency. If `wanted` is not empty, it leaves only those that it names.
void keep_derived_events(Profile& profile, std::span<const std::string> wanted = {});

}  // namespace scorch::profile
