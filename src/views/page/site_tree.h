// The stacks of one or two profiles as one tree of sites.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/profile/profile.h"
#include "views/page/packed_table.h"

namespace scorch::page {

struct TreeInput {
  const profile::Profile& profile;
  /// See `SiteTable::add`.
  std::vector<uint32_t> site_of_frame;
  /// Without it, the entries of all events count.
  std::optional<EventId> only;

  bool holds(const profile::Entry& entry) const { return !only || entry.event == *only; }
};

struct SiteTree {
  /// Depth first, with siblings in the order of their sites. Each row has the levels to climb from the row before.
  PackedTable nodes = {"climb", "site"};
  /// For each input, the row at which each of its entries ends.
  std::vector<std::vector<uint32_t>> node_of_entry;
};

/// The result follows from the inputs' content, whatever the order of their stacks and entries.
SiteTree build_site_tree(std::span<const TreeInput> inputs);

}  // namespace scorch::page
