#pragma once

#include <vector>

#include "model/profile/profile.h"

namespace scorch::profile {

/// An event of a profile or, where that is a sum over kinds of core, one of its parts.
struct RecordedEvent {
  EventId event{};
  /// Null for an event that is no sum. It points into the profile.
  const EventPart* part = nullptr;
};

/// The events as the recording lists them, with a hybrid processor's kinds of core apart.
std::vector<RecordedEvent> recorded_events(const Profile& profile);

}  // namespace scorch::profile
