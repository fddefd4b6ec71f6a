#include "model/analysis/tree_tops.h"

#include <algorithm>
#include <utility>

namespace scorch::analysis {
namespace {

std::pair<uint32_t, uint32_t> row_of(const TreeTops::Top& top) {
  return {top.group, top.code};
}

}  // namespace

std::optional<TreeTops> TreeTops::of(std::span<const Counter* const> counters) {
  if (!std::ranges::all_of(counters, &Counter::is_counting)) return std::nullopt;
  TreeTops all;
  for (const Counter* counter : counters) {
    for (const auto& [key, sum] : counter->tops_) {
      all.tops_.push_back({key.group, key.code, sum.steps, sum.weight});
    }
  }
  std::ranges::sort(all.tops_, {}, row_of);
  return all;
}

PathTree TreeTops::paths_from(const PathTree& paths, uint32_t group, uint32_t code) const {
  PathTree::Layout layout{.nodes = {PathTree::Node{}}, .weights = {Weight{}}, .roots = {PathId{0}}};
  const auto first = std::ranges::lower_bound(tops_, std::pair(group, code), {}, row_of);
  for (const Top& top : std::span(first, std::ranges::upper_bound(tops_, std::pair(group, code), {}, row_of))) {
    const std::span steps(top.steps.begin(), std::ranges::find(top.steps, no_step));
    const auto end = static_cast<PathId>(layout.nodes.size() + steps.size());
    for (const uint32_t step : steps) {
      layout.nodes.push_back({step, end, static_cast<uint32_t>(layout.weights.size() - 1)});
    }
    layout.weights.push_back(top.weight);
  }
  layout.nodes.front().end = static_cast<PathId>(layout.nodes.size());
  return paths.with_layout(std::move(layout));
}

}  // namespace scorch::analysis
