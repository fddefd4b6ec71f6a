#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/profile/profile.h"

namespace scorch::analysis {

/// Something that makes a profile less trustworthy.
struct Finding {
  enum class Kind : uint8_t {
    damage,
    lost_samples,
    throttling,
    cut_stacks,
    missing_names,
    uncovered_time,
    unmatched_item,
    thinning
  };

  Kind kind = Kind::damage;
  /// Whole sentences: what is wrong, then the fix. Not yet printable.
  std::string text;
};

/// What a profile with `Health::is_thinned` says of itself.
inline constexpr std::string_view thinning_notice =
    "Very large stacks were sampled less often, to keep the program's speed. Each such sample has a larger period, so "
    "shares are right, but numbers of samples do not compare.";

/// Empty when all is well. `filtered` says that the profile holds only some of its recording's samples.
std::vector<Finding> check_health(const profile::Profile& profile, bool filtered = false);

std::vector<std::string> texts_of(std::span<const Finding> findings);

}  // namespace scorch::analysis
