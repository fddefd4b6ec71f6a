#pragma once

#include <optional>
#include <vector>

#include "model/profile/filter.h"
#include "model/profile/profile.h"
#include "perf/records/event.h"

namespace scorch::ingest {

/// The events that are made from a recording's allocations.
struct HeapEvents {
  EventId recorded{};
  /// Each is there if the profile is to have it.
  std::optional<EventId> peak;
  std::optional<EventId> live;
  std::vector<profile::Event> made;

  /// The made events get ids from `first_id` on. Nothing if the recording has no allocations, or the filter wants none
  /// of these events.
  static std::optional<HeapEvents> choose(const records::EventTable& events, size_t first_id,
                                          const profile::Filter& filter);
};

}  // namespace scorch::ingest
