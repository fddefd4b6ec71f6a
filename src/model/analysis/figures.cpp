#include "model/analysis/figures.h"

#include <algorithm>

#include "base/hash_map.h"

namespace scorch::analysis {

AttributeCounts::AttributeCounts(const profile::Profile& profile, const Breakdown& breakdown,
                                 std::string_view attribute) {
  const profile::AttributeSets::Column column = profile.attributes.column(attribute);
  breakdown.for_each_entry([&](size_t index, uint32_t row) {
    const profile::Entry& entry = profile.entries[index];
    const std::optional<std::string_view> value = column.find<std::string_view>(entry.attributes);
    if (value) samples_.try_emplace(*value, breakdown.id_count()).first->second[row] += entry.weight.samples;
  });
}

uint64_t AttributeCounts::with_value(const Row& row, std::string_view value) const {
  const auto found = samples_.find(value);
  return found == samples_.end() ? 0 : found->second[row.id];
}

uint64_t AttributeCounts::with_any_value(const Row& row) const {
  uint64_t sum = 0;
  for (const auto& [value, samples] : samples_) {
    sum += samples[row.id];
  }
  return sum;
}

std::vector<Distribution> distributions_of(const profile::Profile& profile, const Breakdown& breakdown,
                                           profile::Measure measure) {
  using RowAndValue = std::pair<uint32_t, uint64_t>;
  std::vector<Distribution> distributions(breakdown.id_count());
  HashMap<RowAndValue, uint64_t> samples;
  breakdown.for_each_entry([&](size_t index, uint32_t row) {
    const profile::Entry& entry = profile.entries[index];
    const std::optional<uint64_t> value = profile.measure(entry, measure);
    if (!value) return;
    samples[{row, *value}] += entry.weight.samples;
    distributions[row].samples += entry.weight.samples;
    distributions[row].sum += *value * entry.weight.samples;
  });

  std::vector<std::pair<RowAndValue, uint64_t>> ascending(samples.begin(), samples.end());
  std::ranges::sort(ascending);
  std::vector<uint64_t> passed(distributions.size());
  for (const auto& [key, count] : ascending) {
    const auto [row, value] = key;
    Distribution& distribution = distributions[row];
    if (passed[row] * 100 < distribution.samples * 99) distribution.p99 = value;
    passed[row] += count;
    distribution.max = value;
  }
  return distributions;
}

}  // namespace scorch::analysis
