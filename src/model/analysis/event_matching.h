// Which events of different profiles count the same thing, and so can be compared.
#pragma once

#include <vector>

#include "base/result.h"
#include "model/profile/profile.h"

namespace scorch::analysis {

struct EventPair {
  EventId before{};
  EventId after{};
};

/// The events with samples that count the same thing in both, whatever their rates and precision. Never empty.
Result<std::vector<EventPair>> match_events(const profile::Profile& before, const profile::Profile& after);

/// For a further run of a side.
Result<EventId> find_same_event(const profile::Profile& run, const profile::Profile& model, EventId event);

/// The event's total with the samples that filters hid.
profile::Weight before_filters(const profile::Event& event);

}  // namespace scorch::analysis
