#include "sources/ingest/heap_events.h"

#include <algorithm>

#include "perf/records/heap.h"

namespace scorch::ingest {

std::optional<HeapEvents> HeapEvents::choose(const records::EventTable& events, size_t first_id,
                                             const profile::Filter& filter) {
  using records::EventKind;
  const auto recorded = std::ranges::find(events.all(), EventKind::allocated_bytes, &records::Event::kind);
  if (recorded == events.all().end()) return std::nullopt;
  HeapEvents chosen{.recorded = static_cast<EventId>(recorded - events.all().begin())};
  const auto make = [&](EventKind kind) -> std::optional<EventId> {
    const std::string name(records::name_of_heap_event(kind));
    if (!filter.events.empty() && std::ranges::count(filter.events, name) == 0) return std::nullopt;
    chosen.made.push_back(
        {.name = name, .kind = kind, .unit = profile::Unit::bytes, .precise = true, .has_stacks = true});
    return static_cast<EventId>(first_id + chosen.made.size() - 1);
  };
  chosen.peak = make(EventKind::bytes_at_peak);
  chosen.live = make(EventKind::live_bytes);
  return chosen.made.empty() ? std::nullopt : std::optional(std::move(chosen));
}

}  // namespace scorch::ingest
