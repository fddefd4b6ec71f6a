// What the attributes and the measures of a row's own samples add up to. Vectors are indexed by `Row::id`.
#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "model/analysis/breakdown.h"

namespace scorch::analysis {

/// Each row's samples, by the text that one attribute has in them.
class AttributeCounts {
 public:
  /// `breakdown` was made with `BreakdownOptions::entry_rows`.
  AttributeCounts(const profile::Profile& profile, const Breakdown& breakdown, std::string_view attribute);

  uint64_t with_value(const Row& row, std::string_view value) const;
  uint64_t with_any_value(const Row& row) const;

 private:
  std::map<std::string_view, std::vector<uint64_t>> samples_;
};

/// One measure, over the samples that have it. All of it is exact.
struct Distribution {
  uint64_t samples = 0;
  uint64_t sum = 0;
  /// The least value that 99% of the samples do not exceed.
  uint64_t p99 = 0;
  uint64_t max = 0;
};

/// `breakdown` was made with `BreakdownOptions::entry_rows`.
std::vector<Distribution> distributions_of(const profile::Profile& profile, const Breakdown& breakdown,
                                           profile::Measure measure);

}  // namespace scorch::analysis
