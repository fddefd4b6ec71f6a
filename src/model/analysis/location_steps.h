#pragma once

#include <span>
#include <vector>

#include "model/analysis/grouping.h"

namespace scorch::analysis {

/// A function and whether it was inlined, as one dense number.
enum class FrameKey : uint32_t {};

inline FrameKey frame_key(profile::FunctionId function, bool inlined) {
  return FrameKey{raw(function) * 2 + (inlined ? 1U : 0U)};
}
inline profile::FunctionId function_of(FrameKey key) {
  return profile::FunctionId{raw(key) / 2};
}
inline bool is_inlined(FrameKey key) {
  return raw(key) % 2 == 1;
}

/// One frame of a path.
struct Step {
  FrameKey frame{};
  /// See `CodeGroups`.
  uint32_t code = 0;
};

/// The steps that each location stands for.
class LocationSteps {
 public:
  enum class Inlines : uint8_t { dropped, marked, unmarked };

  /// Without `code`, every step is in group 0.
  LocationSteps(const profile::Profile& profile, const FunctionClasses& functions, Inlines inlines,
                const CodeGroups* code);

  /// A location's steps are consecutive in `all`, outermost first. It has at least one.
  uint32_t first(profile::LocationId id) const { return starts_[raw(id)]; }
  uint32_t count(profile::LocationId id) const { return starts_[raw(id) + 1] - starts_[raw(id)]; }
  std::span<const Step> all() const { return steps_; }

 private:
  std::vector<uint32_t> starts_;
  std::vector<Step> steps_;
};

}  // namespace scorch::analysis
