// How `list` prints.
#pragma once

#include "base/output.h"
#include "perf/kernel/event_listing.h"

namespace scorch::counters {

/// Under a heading for each kind. What this user cannot simply open says so.
void write_listing_text(const kernel::EventListing& listing, bool with_descriptions, Output& output);
void write_listing_json(const kernel::EventListing& listing, Output& output);
/// One on each line, aliases too, for scripts and shell completion.
void write_listing_names(const kernel::EventListing& listing, Output& output);

}  // namespace scorch::counters
