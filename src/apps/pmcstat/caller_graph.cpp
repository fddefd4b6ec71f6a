#include "apps/pmcstat/caller_graph.h"

#include "apps/pmcstat/sample_tree.h"
#include "base/text.h"

namespace scorch::pmcstat {
namespace {

using FunctionTree = SampleTree<profile::FunctionId>;

void write_tree(Output& output, const profile::Profile& profile, const FunctionTree& tree, FunctionTree::Child top) {
  struct Line {
    FunctionTree::Child child;
    uint64_t parent_samples;
    size_t depth;
  };
  ModuleId last_image{};
  for (std::vector<Line> waiting = {{top, tree.total(), 0}}; !waiting.empty();) {
    const auto [child, parent_samples, depth] = waiting.back();
    waiting.pop_back();
    const profile::Function& function = profile.functions[*child.key];
    const std::string share =
        child.samples == parent_samples ? "100.0" : fmt::format("{:05.2f}", percent(child.samples, parent_samples));
    output.print("{0:{1}}{2}% {3:<12}{0:{1}}{4}", "", depth, share, fmt::format(" [{}] ", child.samples),
                 printable(function.name));
    if (depth == 0 || function.module != last_image) {
      output.print(" @ {}", printable(profile.modules[function.module].path));
    }
    output.put('\n');
    last_image = function.module;

    const std::vector<FunctionTree::Child> callers = tree.children(child.node);
    for (auto caller = callers.rbegin(); caller != callers.rend(); ++caller) {
      waiting.push_back({*caller, child.samples, depth + 1});
    }
  }
  output.put('\n');
}

}  // namespace

void write_caller_graph(Output& output, const profile::Profile& profile, uint32_t depth) {
  std::map<EventId, FunctionTree> trees;
  std::vector<profile::FunctionId> path;
  for (const profile::Entry& entry : profile.entries) {
    path.clear();
    profile.walk_stack(entry, [&](profile::LocationId location) {
      if (path.size() < depth) path.push_back(profile.locations[location].symbol);
    });
    trees[entry.event].add(path.begin(), path.end(), entry.weight.samples);
  }
  for (const auto& [event, tree] : trees) {
    output.print("@ {} [{} samples]\n\n", printable(profile.events[event].name), tree.total());
    for (const FunctionTree::Child& top : tree.children(FunctionTree::root)) {
      write_tree(output, profile, tree, top);
    }
  }
}

}  // namespace scorch::pmcstat
