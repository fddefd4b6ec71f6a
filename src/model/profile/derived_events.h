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

/// Drops the samples of the derived events that none of `wanted` names. An empty list names all.
void choose_derived_events(Profile& profile, std::span<const std::string> wanted);

/// For a view that takes all events as equals, such as an export or a diff: leaves the derived events alone in the
/// profiles, weighed by latency. Events that count the same thing get the same unit in all the profiles, and one that
/// a filter has emptied stays, so that it compares as zero.
void keep_derived_events(std::span<Profile* const> profiles);

}  // namespace scorch::profile
