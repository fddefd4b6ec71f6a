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

/// Returns the part of `room` that it has filled.
std::span<const StackStep> next_stretch(const PathTree& paths, const NameOrder& order, PathMerger& merger,
                                        std::span<StackStep> room) {
  size_t count = 0;
  for (; count < room.size() && !merger.at_end(); ++count) {
    Weight self;
    const PathMerger::Node node = merger.next([&](PathId leaf) { self += paths.total(leaf); });
    room[count] = {node.depth, order.functions[node.rank], self};
  }
  return room.first(count);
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

  constexpr size_t stretch_size = 8192;
  std::vector<StackStep> in_use(stretch_size);
  std::vector<StackStep> spare(stretch_size);
  for (size_t group = 0; group < paths.roots().size(); ++group) {
    if (paths.roots()[group] == PathId::none) continue;
    enter_thread(groups.values[group].thread);
    PathMerger merger(paths, order.ranks, paths.roots()[group]);
    std::span<const StackStep> ready = next_stretch(paths, order, merger, in_use);
    while (!merger.at_end()) {
      const std::span<const StackStep> current = ready;
      pool.for_each(2, [&](size_t task, unsigned /*worker*/) {
        if (task == 0) {
          ready = next_stretch(paths, order, merger, spare);
        } else {
          enter_frames(current);
        }
      });
      std::swap(in_use, spare);
    }
    enter_frames(ready);
  }
}

}  // namespace scorch::analysis
