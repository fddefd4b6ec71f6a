// A profile's stacks as a tree of sites.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/profile/profile.h"
#include "views/page/packed_table.h"

namespace scorch::page {

/// Rows are in depth-first order, and each has the levels to climb from the row before. They follow from the content of
/// the profiles, whatever the order of their stacks and entries.
class SiteTree {
 public:
  /// Row 0 is the root, whose site means nothing.
  SiteTree() { nodes_.add_row({0, 0}); }

  /// Adds the stacks of one event, or of all, after those that are there. `sites` is from `SiteTable::add`. Returns the
  /// row at which each of those entries ends.
  std::vector<uint32_t> add(const profile::Profile& profile, std::span<const uint32_t> sites,
                            std::optional<EventId> only = {});

  void write(JsonWriter& json, Pieces& pieces) && { std::move(nodes_).write(json, pieces, "nodes"); }

 private:
  PackedTable nodes_ = {"climb", "site"};
  uint32_t open_levels_ = 0;
};

}  // namespace scorch::page
