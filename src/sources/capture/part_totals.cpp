#include "sources/capture/part_totals.h"

#include "perf/records/core_part.h"

namespace scorch::capture {

EventTotals with_all_parts(const CaptureStats& stats, const records::EventTable& events, EventId event) {
  const std::optional<uint16_t> first = records::stored_first_part(events[event].attr);
  if (!first) return stats.events[event];
  EventTotals sum;
  for (const EventId other : stats.events.ids()) {
    if (records::stored_first_part(events[other].attr) != first) continue;
    const EventTotals& part = stats.events[other];
    sum.samples += part.samples;
    sum.period += part.period;
    sum.outside_window += part.outside_window;
    sum.count += part.count;
  }
  return sum;
}

}  // namespace scorch::capture
