// Narrows a profile by the value of any key in the registry, so that a new key needs no option of its own.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/analysis/keys.h"

namespace scorch::analysis {

struct KeyCondition {
  Key key;
  /// As a report spells them. Any of them will do.
  std::vector<std::string> values;
};

/// Takes terms such as "mem=dram". Those of one key are alternatives.
Result<std::vector<KeyCondition>> parse_key_conditions(std::span<const std::string> terms, KeyContext context);

/// Hides the samples that fail any of the conditions. Keys of code look at the sampled instruction. Conditions that
/// were parsed for a `subject` narrow only the derived events, since the recorded ones lack those keys. Values that no
/// sample has go to `Health::unmatched_items`.
void keep_matching(profile::Profile& profile, std::span<const KeyCondition> conditions,
                   bool after_other_filters = false, profile::Subject subject = profile::Subject::samples);

}  // namespace scorch::analysis
