#include "model/analysis/heap_estimates.h"

#include <algorithm>
#include <cmath>

namespace scorch::analysis {
namespace {

uint64_t rounded_count(double value) {
  return static_cast<uint64_t>(std::min(std::round(value), 0x1p63));
}

}  // namespace

/// A block was sampled with the chance size / weight. This is Horvitz and Thompson's estimate of the variance.
HeapEstimate HeapEstimate::of(const profile::Profile& profile, const profile::Entry& entry) {
  const auto size = static_cast<double>(profile.measure(entry, profile::Measure::block_size).value_or(0));
  const auto bytes = static_cast<double>(entry.weight.period);
  const double weight = bytes / static_cast<double>(std::max<uint64_t>(entry.weight.samples, 1));
  return {.blocks = size > 0 ? bytes / size : 0, .variance = bytes * std::max(weight - size, 0.0)};
}

uint64_t HeapEstimate::error() const {
  return rounded_count(1.96 * std::sqrt(variance));
}

uint64_t HeapEstimate::whole_blocks() const {
  return rounded_count(blocks);
}

std::vector<HeapEstimate> estimate_rows(const profile::Profile& profile, const Breakdown& breakdown) {
  std::vector<HeapEstimate> sums(breakdown.id_count());
  breakdown.for_each_entry([&](size_t index, uint32_t row) {
    const HeapEstimate estimate = HeapEstimate::of(profile, profile.entries[index]);
    sums[row].blocks += estimate.blocks;
    sums[row].variance += estimate.variance;
  });
  return sums;
}

}  // namespace scorch::analysis
