#include "model/analysis/named_stacks.h"

#include <algorithm>
#include <utility>

#include "model/analysis/path_tree.h"

namespace scorch::analysis {
namespace {

profile::FunctionId function_at(const PathTrie& paths, PathId id) {
  return function_of(paths.nodes()[id].label.frame);
}

/// All nodes, with those of any one parent in order of name. A counting sort, by the rank of each function's name.
std::vector<PathId> ordered_by_name(const profile::Profile& profile, const CollapsedStacks& stacks) {
  std::vector<uint32_t> next(profile.functions.size());
  const auto is_frame = [&](PathId id) { return stacks.paths.nodes()[id].parent != PathId::none; };
  for (const PathId id : stacks.paths.nodes().ids()) {
    if (is_frame(id)) ++next[raw(function_at(stacks.paths, id))];
  }

  std::vector<profile::FunctionId> functions;
  for (const profile::FunctionId id : profile.functions.ids()) {
    if (next[raw(id)] != 0) functions.push_back(id);
  }
  // They are sorted within each binary already, which a merge sort turns to account.
  std::ranges::stable_sort(functions, {}, [&](profile::FunctionId id) { return profile.functions[id].name; });
  uint32_t count = 0;
  for (const profile::FunctionId id : functions) {
    count += std::exchange(next[raw(id)], count);
  }

  std::vector<PathId> order(count);
  for (const PathId id : stacks.paths.nodes().ids()) {
    if (is_frame(id)) order[next[raw(function_at(stacks.paths, id))]++] = id;
  }
  return order;
}

/// Where each node comes in the walk. Works in passes over all nodes. Their cache misses are independent and
/// overlap; following one stack at a time would wait for each.
IdVector<PathId, uint32_t> walk_positions(const profile::Profile& profile, const CollapsedStacks& stacks) {
  const auto& nodes = stacks.paths.nodes();
  const IdVector<PathId, uint32_t> sizes = subtree_sizes(stacks.paths);
  IdVector<PathId, uint32_t> taken;
  taken.resize(nodes.size(), 1);
  IdVector<PathId, uint32_t> positions;
  positions.resize(nodes.size());
  // First, as a distance from the parent.
  for (const PathId id : ordered_by_name(profile, stacks)) {
    uint32_t& distance = taken[nodes[id].parent];
    positions[id] = std::exchange(distance, distance + sizes[id]);
  }
  uint32_t next_root = 0;
  for (const PathId id : nodes.ids()) {
    const PathId parent = nodes[id].parent;
    positions[id] += parent != PathId::none ? positions[parent] : std::exchange(next_root, next_root + sizes[id]);
  }
  return positions;
}

}  // namespace

void walk_named_stacks(const profile::Profile& profile, const Selection& selection,
                       const std::function<void(profile::ThreadId)>& enter_thread,
                       const std::function<void(const StackStep&)>& enter_frame) {
  const SampleGroups groups = group_samples(profile, selection, {Key::named("comm")});
  const CollapsedStacks stacks = collapse_stacks(
      profile, groups, {profile, classify_functions(profile, true), LocationSteps::Inlines::unmarked, nullptr});
  const IdVector<PathId, uint32_t> positions = walk_positions(profile, stacks);

  struct Visit {
    /// 0 for a root.
    uint32_t level = 0;
    profile::FunctionId function{};
    /// Into `sums`, whose first is zero: most nodes end no stack.
    uint32_t sum = 0;
  };
  std::vector<Visit> visits(positions.size());
  for (const PathId id : positions.ids()) {
    const PathId parent = stacks.paths.nodes()[id].parent;
    if (parent == PathId::none) continue;
    visits[positions[id]] = {visits[positions[parent]].level + 1, function_at(stacks.paths, id)};
  }
  std::vector<Weight> sums(1);
  for (const auto& [path, weight] : stacks.weights) {
    uint32_t& sum = visits[positions[path]].sum;
    if (sum == 0) {
      sum = static_cast<uint32_t>(sums.size());
      sums.emplace_back();
    }
    sums[sum] += weight;
  }

  size_t group = 0;
  for (const Visit& visit : visits) {
    if (visit.level > 0) {
      enter_frame({visit.level - 1, visit.function, sums[visit.sum]});
      continue;
    }
    while (stacks.roots[group] == PathId::none) {
      ++group;
    }
    enter_thread(groups.values[group++].thread);
  }
}

}  // namespace scorch::analysis
