// Dense numbers for "equal under these keys", so that tables and trees never compare or hash names per sample.
#pragma once

#include <vector>

#include "model/analysis/keys.h"
#include "model/analysis/selection.h"

namespace scorch::analysis {

/// For each function, the first that counts as the same: equal in name and, unless `merge_names`, in binary's name.
using FunctionClasses = IdVector<profile::FunctionId, profile::FunctionId>;
FunctionClasses classify_functions(const profile::Profile& profile, bool merge_names);

/// Entries, grouped by the keys that describe a whole sample.
struct SampleGroups {
  static constexpr uint32_t unselected = UINT32_MAX;

  /// For each of the profile's entries.
  std::vector<uint32_t> of_entry;
  /// For each group. Groups that differ in their thread alone are in the order of the keys.
  std::vector<KeyValues> values;
};
SampleGroups group_samples(const profile::Profile& profile, const Selection& selection, const Keys& keys);

/// Frames, grouped by the keys that describe code.
class CodeGroups {
 public:
  CodeGroups(const profile::Profile& profile, const Keys& keys, const FunctionClasses& functions);

  /// `frame` counts from the location's innermost.
  uint32_t of(profile::LocationId location, uint32_t frame) const {
    return by_frame_ ? of_frame_[first_frame_[raw(location)] + frame] : of_location_[raw(location)];
  }
  const std::vector<KeyValues>& values() const { return values_; }

 private:
  void split_by_frame(const profile::Profile& profile, const Keys& keys, const FunctionClasses& functions);

  bool by_frame_ = false;
  std::vector<uint32_t> of_location_;
  std::vector<uint32_t> first_frame_;
  std::vector<uint32_t> of_frame_;
  std::vector<KeyValues> values_;
};

}  // namespace scorch::analysis
