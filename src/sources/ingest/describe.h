#pragma once

#include <span>
#include <string>

#include "perf/file/header.h"
#include "sources/ingest/counts.h"

namespace scorch::ingest {

/// See `profile::Event::standard_name`. Only the kernel's generic events have the same numbers on every machine, and
/// not those that are tied to one kind of core.
std::string standard_name(const perf_event_attr& attr);

/// Fills in what a profile says of its recording as a whole: the machine, the times and the recorded events.
/// `made` are events to follow the header's.
void describe_recording(const perfdata::Header& header, std::span<const profile::Event> made,
                        std::span<const Counts> counts, profile::Profile& profile);

}  // namespace scorch::ingest
