#include "analysis/named_stacks.h"

#include <algorithm>

#include "analysis/path_tree.h"

namespace scorch::analysis {

void walk_named_stacks(const profile::Profile& profile, const Selection& selection,
                       const std::function<void(profile::ThreadId)>& enter_thread,
                       const std::function<void(const StackStep&)>& enter_frame) {
  const SampleGroups groups = group_samples(profile, selection, {Key::of(KeyKind::comm)});
  const PathTree paths = collapse_stacks(
      profile, groups, {profile, classify_functions(profile, true), LocationSteps::Inlines::unmarked, nullptr});

  struct Waiting {
    PathId path;
    uint32_t depth;
  };
  std::vector<Waiting> waiting;
  const auto function_at = [&](PathId id) { return function_of(paths.nodes[id].step.frame); };
  const auto queue_children = [&](PathId parent, uint32_t depth) {
    const auto first = static_cast<ptrdiff_t>(waiting.size());
    paths.for_each_child(parent, [&](PathId id) { waiting.push_back({id, depth}); });
    std::sort(waiting.begin() + first, waiting.end(), [&](const Waiting& left, const Waiting& right) {
      return profile.functions[function_at(left.path)].name > profile.functions[function_at(right.path)].name;
    });
  };

  for (size_t group = 0; group < paths.roots.size(); ++group) {
    if (paths.roots[group] == PathId::none) continue;
    enter_thread(groups.values[group].thread);
    queue_children(paths.roots[group], 0);
    while (!waiting.empty()) {
      const Waiting next = waiting.back();
      waiting.pop_back();
      enter_frame({next.depth, function_at(next.path), paths.nodes[next.path].self});
      queue_children(next.path, next.depth + 1);
    }
  }
}

}  // namespace scorch::analysis
