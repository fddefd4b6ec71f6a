#include "base/range_map.h"

#include <algorithm>
#include <queue>
#include <utility>

namespace scorch {

RangeMap::RangeMap(std::vector<Range> ranges) {
  std::erase_if(ranges, [](const Range& range) { return range.start >= range.end; });
  std::sort(ranges.begin(), ranges.end(), [](const Range& a, const Range& b) { return a.start < b.start; });

  // The ranges that have begun, as (index, end), with the highest index on top. A range that has ended is removed only
  // when it reaches the top.
  std::priority_queue<std::pair<uint32_t, uint64_t>> begun;
  for (auto next = ranges.begin(); next != ranges.end() || !begun.empty();) {
    uint64_t position = begun.empty() ? UINT64_MAX : begun.top().second;
    if (next != ranges.end()) position = std::min(position, next->start);

    for (; next != ranges.end() && next->start == position; ++next) {
      begun.emplace(next->index, next->end);
    }
    while (!begun.empty() && begun.top().second <= position) {
      begun.pop();
    }
    mark(position, begun.empty() ? gap : begun.top().first);
  }
}

void RangeMap::mark(uint64_t start, uint32_t index) {
  if (!indexes_.empty() && indexes_.back() == index) return;
  starts_.push_back(start);
  indexes_.push_back(index);
}

std::optional<uint32_t> RangeMap::find(uint64_t address) const {
  const auto after = std::upper_bound(starts_.begin(), starts_.end(), address);
  if (after == starts_.begin()) return std::nullopt;
  const uint32_t index = indexes_[static_cast<size_t>(after - starts_.begin()) - 1];
  if (index == gap) return std::nullopt;
  return index;
}

}  // namespace scorch
