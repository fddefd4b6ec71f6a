#include "model/analysis/path_tree.h"

#include <algorithm>
#include <utility>

#include "model/analysis/path_layout.h"

namespace scorch::analysis {

PathTree::PathTree(const profile::Profile& profile, const SampleGroups& groups, LocationSteps steps, WorkerPool& pool)
    : steps_(std::make_shared<LocationSteps>(std::move(steps))),
      all_steps_(steps_->all()),
      layout_(lay_out_paths(profile, groups, *steps_, pool)) {
  close_layout();
}

PathTree::PathTree(std::shared_ptr<const LocationSteps> steps, Layout layout)
    : steps_(std::move(steps)), all_steps_(steps_->all()), layout_(std::move(layout)) {
  close_layout();
}

void PathTree::close_layout() {
  layout_.nodes.push_back({0, PathId::none, static_cast<uint32_t>(layout_.weights.size() - 1)});
  for (Weight sum; Weight & weight : layout_.weights) {
    weight = sum += weight;
  }
}

const IdVector<PathId, PathId>& PathTree::parents() const {
  return parents_.get([this] {
    IdVector<PathId, PathId> parents;
    parents.resize(size(), PathId::none);
    for (const PathId id : parents.ids()) {
      for_each_child(id, [&](PathId child) { parents[child] = id; });
    }
    return parents;
  });
}

PathTree PathTree::paths_to(std::span<const PathId> leaves) const {
  struct OpenNode {
    PathId original;
    size_t copy;
  };
  const IdVector<PathId, PathId>& parent_of = parents();
  Layout part{.nodes = {Node{}}, .weights = {Weight{}}, .roots = {PathId{0}}};
  // The nodes below the root that lead to the last leaf.
  std::vector<OpenNode> open;
  const auto close_those_before = [&](PathId id) {
    for (; !open.empty() && (*this)[open.back().original].end <= id; open.pop_back()) {
      part.nodes[open.back().copy].end = static_cast<PathId>(part.nodes.size());
    }
  };

  std::vector<PathId> missing;
  for (const PathId last : leaves) {
    close_those_before(last);
    const PathId known = open.empty() ? PathId::none : open.back().original;
    for (PathId id = last; id != known && parent_of[id] != PathId::none; id = parent_of[id]) {
      missing.push_back(id);
    }
    for (; !missing.empty(); missing.pop_back()) {
      open.push_back({missing.back(), part.nodes.size()});
      part.nodes.push_back({(*this)[missing.back()].step, PathId::none, static_cast<uint32_t>(part.entries.size())});
    }
    part.weights.push_back(total(last));
    part.entries.push_back(entry(leaf(last)));
  }
  close_those_before(PathId::none);
  part.nodes.front().end = static_cast<PathId>(part.nodes.size());
  return with_layout(std::move(part));
}

}  // namespace scorch::analysis
