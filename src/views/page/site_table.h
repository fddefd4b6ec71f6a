// The page's names: its strings, its functions, and their source lines, which it calls sites.
#pragma once

#include <deque>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "base/numbering.h"
#include "model/analysis/costs.h"
#include "views/page/frame_category.h"
#include "views/page/packed_table.h"

namespace scorch::page {

/// Gathers the names of one or two profiles, which must outlive it. Its numbers follow from their content alone.
class SiteTable {
 public:
  SiteTable() = default;
  /// For a comparison. As in `analysis::gather_costs`, functions of one name are one, whatever their binary, and so
  /// is all the code without names in a binary.
  explicit SiteTable(analysis::Renames renames) : renames_(std::move(renames)) {}

  /// Returns the site of each frame of each location, outermost first, as `analysis::LocationSteps` has them.
  std::vector<uint32_t> add(const profile::Profile& profile);
  /// Of a function that is in a frame of the profile that was added last.
  uint32_t number_of(profile::FunctionId function) const { return numbers_[function].value_or(0); }
  uint32_t number_of(std::string_view text) { return strings_(text); }
  size_t function_count() const { return function_ids_.values().size(); }

  /// The fields "strings", "functions" and "sites".
  void write(JsonWriter& json, Pieces& pieces) &&;

 private:
  uint32_t add_function(const profile::Profile& profile, profile::FunctionId id, bool is_own);
  std::string_view keep(std::string text) { return made_strings_.emplace_back(std::move(text)); }

  std::optional<analysis::Renames> renames_;
  Numbering<std::string_view> strings_;
  std::deque<std::string> made_strings_;
  Numbering<std::pair<uint32_t, uint32_t>> function_ids_;
  IdVector<profile::FunctionId, std::optional<uint32_t>> numbers_;
  Numbering<std::tuple<uint32_t, FrameCategory, uint32_t, uint32_t>> sites_;
  PackedTable functions_ = {"name", "label", "ownName", "binary", "isOwn"};
};

}  // namespace scorch::page
