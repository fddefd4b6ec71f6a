// Which of a recording's events feed a timeline, and which events are made from it.
#pragma once

#include "model/profile/filter.h"
#include "model/profile/profile.h"
#include "perf/records/event.h"

namespace scorch::ingest {

/// Whether the recording can tell the states of threads: it has scorch's waits, or perf's switches.
bool tells_of_waits(const records::EventTable& events);
/// The names that `--event` takes for such a recording beyond those of its own events.
std::vector<std::string_view> made_event_names(const records::EventTable& events);

struct WaitEvents {
  /// Each is there if the profile is to have its entries.
  std::optional<EventId> blocked;
  std::optional<EventId> runnable;
  std::optional<EventId> wall;
  /// See `Detail::history`.
  std::optional<EventId> wakers;
  /// Those of them that the recording lacks. They follow its own events, in this order.
  std::vector<profile::Event> made;

  /// Nothing if the read needs no timeline.
  static Result<std::optional<WaitEvents>> choose(const records::EventTable& events, const profile::Detail& wanted,
                                                  const profile::Filter& filter);
};

}  // namespace scorch::ingest
