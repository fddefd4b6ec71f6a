#include "model/analysis/named_stacks.h"

#include <algorithm>
#include <utility>

#include "model/analysis/path_merger.h"

namespace scorch::analysis {
namespace {

struct NameOrder {
  /// The functions of the steps, in order of name.
  std::vector<profile::FunctionId> functions;
  /// For each step, the place of its function among those.
  std::vector<uint32_t> ranks;
};

NameOrder order_by_name(const profile::Profile& profile, std::span<const Step> steps) {
  std::vector<uint32_t> places(profile.functions.size());
  for (const Step& step : steps) {
    places[raw(function_of(step.frame))] = 1;
  }
  NameOrder order;
  for (const profile::FunctionId id : profile.functions.ids()) {
    if (places[raw(id)] != 0) order.functions.push_back(id);
  }
  // They are sorted within each binary already, which a merge sort turns to account.
  std::ranges::stable_sort(order.functions, {}, [&](profile::FunctionId id) { return profile.functions[id].name; });
  for (uint32_t place = 0; const profile::FunctionId id : order.functions) {
    places[raw(id)] = place++;
  }
  order.ranks.reserve(steps.size());
  for (const Step& step : steps) {
    order.ranks.push_back(places[raw(function_of(step.frame))]);
  }
  return order;
}

}  // namespace

void walk_named_stacks(const profile::Profile& profile, const Selection& selection,
                       const std::function<void(profile::ThreadId)>& enter_thread,
                       const std::function<void(std::span<const StackStep>)>& enter_frames) {
  WorkerPool pool(profile.worker_count);
  const SampleGroups groups = group_samples(profile, selection, {Key::named("comm")});
  const PathTree paths(profile, groups,
                       {profile, classify_functions(profile, true), LocationSteps::Inlines::unmarked, nullptr}, pool);
  const NameOrder order = order_by_name(profile, paths.steps());

  UninitializedVector<StackStep> steps;
  const auto read = [&](const MergedStretch& stretch) {
    steps.resize(stretch.nodes.size());
    std::ranges::transform(stretch.nodes, steps.begin(), [&](const MergedStretch::Node& node) {
      return StackStep{node.depth, order.functions[node.rank], {}};
    });
    for (const MergedStretch::End& end : stretch.ends) {
      steps[end.node].self += paths.weight(end.leaf);
    }
    enter_frames(steps);
  };
  for (size_t group = 0; group < paths.roots().size(); ++group) {
    if (paths.roots()[group] == PathId::none) continue;
    enter_thread(groups.values[group].thread);
    merge_paths(paths, order.ranks, paths.roots()[group], pool, read);
  }
}

}  // namespace scorch::analysis
