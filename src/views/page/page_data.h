// Profiles as the page wants them: one tree of source lines, and weights that point into it.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "base/hash_map.h"
#include "base/json_writer.h"
#include "model/analysis/costs.h"
#include "model/profile/stack_set.h"
#include "views/page/frame_category.h"

namespace scorch::page {

std::string base64(std::string_view bytes);

/// Gathers one or two profiles, which must outlive it. web/profile.js reads what it writes.
class PageData {
 public:
  PageData() = default;
  /// For a comparison. As in `analysis::gather_costs`, functions of one name are one, whatever their binary, and so
  /// is all the code without names in a binary.
  explicit PageData(analysis::Renames renames) : merge_names_(true), renames_(std::move(renames)) {}

  /// Each event becomes the series of its own number.
  void add_all(const profile::Profile& profile) { add(profile, std::nullopt, 0); }
  void add_event(const profile::Profile& profile, EventId event, uint32_t series) { add(profile, event, series); }

  size_t function_count() const { return function_ids_.size(); }

  /// The fields "strings", "functions", "sites", "nodes" and "entries". All but the first are tables of LEB128
  /// numbers in base64.
  void write_fields(JsonWriter& json) &&;

 private:
  /// A line of a function. The tree keeps these where a profile's has locations.
  using SiteId = profile::LocationId;

  struct Cell {
    profile::StackId node;
    uint32_t series;
    uint32_t thread;
    uint64_t step;
    profile::Weight weight;
    /// See `analysis::Cost`. Only a comparison has them.
    __uint128_t squares = 0;

    auto key() const { return std::tie(node, series, thread, step); }
  };

  void add(const profile::Profile& profile, std::optional<EventId> only, uint32_t series);
  uint32_t intern_string(std::string_view text);
  uint32_t intern_function(const profile::Profile& profile, profile::FunctionId id);
  SiteId intern_site(uint32_t function, FrameCategory kind, const profile::Frame& frame);
  std::string pack_nodes();
  std::string pack_cells();

  bool merge_names_ = false;
  analysis::Renames renames_;
  HashMap<std::string_view, uint32_t> string_ids_;
  std::vector<std::string_view> strings_;
  HashMap<std::pair<uint32_t, uint32_t>, uint32_t> function_ids_;
  std::string functions_;
  /// Owns those of `strings_` that no profile does.
  std::deque<std::string> labels_;
  HashMap<std::tuple<uint32_t, FrameCategory, uint32_t, uint32_t>, SiteId> site_ids_;
  std::string sites_;
  profile::StackSet tree_;
  std::vector<Cell> cells_;
};

}  // namespace scorch::page
