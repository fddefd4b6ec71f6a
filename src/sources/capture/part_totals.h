#pragma once

#include "perf/records/event.h"
#include "sources/capture/stats.h"

namespace scorch::capture {

/// The totals of an event, and on a hybrid processor those of the other kinds of core with them.
EventTotals with_all_parts(const CaptureStats& stats, const records::EventTable& events, EventId event);

}  // namespace scorch::capture
