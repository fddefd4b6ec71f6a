// The page's entries: samples and waits, each with its weight, its node in the tree and its place in time.
#pragma once

#include <span>

#include "views/page/lanes.h"
#include "views/page/packed_table.h"
#include "views/page/site_table.h"

namespace scorch::page {

/// `nodes` has the node of each entry. Entries that agree in everything become one row. Rows are in order of series,
/// lane and time, so that the page finds a moment of a lane by bisection. Each event is the series of its own number.
PackedTable tabulate_entries(const profile::Profile& profile, const Lanes& lanes, std::span<const uint32_t> nodes,
                             SiteTable& names);

struct ComparedEntries {
  const profile::Profile& profile;
  EventId event{};
  std::span<const uint32_t> nodes;
};

/// The same table for a comparison. It has no threads or times; series 0 is before, and series 1 after.
PackedTable tabulate_comparison(const ComparedEntries& before, const ComparedEntries& after);

}  // namespace scorch::page
