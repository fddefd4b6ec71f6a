// A profile's stacks, collapsed once to the level of functions. Tables and call trees are both read off this.
#pragma once

#include <span>
#include <vector>

#include "base/trie.h"
#include "model/analysis/grouping.h"

namespace scorch::analysis {

/// A function and whether it was inlined, as one dense number.
enum class FrameKey : uint32_t {};

inline FrameKey frame_key(profile::FunctionId function, bool inlined) {
  return FrameKey{raw(function) * 2 + (inlined ? 1U : 0U)};
}
inline profile::FunctionId function_of(FrameKey key) {
  return profile::FunctionId{raw(key) / 2};
}
inline bool is_inlined(FrameKey key) {
  return raw(key) % 2 == 1;
}

/// One frame of a path.
struct Step {
  FrameKey frame{};
  /// See `CodeGroups`.
  uint32_t code = 0;
  bool operator==(const Step&) const = default;
};

inline size_t hash_value(const Step& step) {
  return uint64_t{step.code} << 32 | raw(step.frame);
}

/// The steps that each location stands for.
class LocationSteps {
 public:
  enum class Inlines : uint8_t { dropped, marked, unmarked };

  /// Without `code`, every step is in group 0.
  LocationSteps(const profile::Profile& profile, const FunctionClasses& functions, Inlines inlines,
                const CodeGroups* code);

  /// Outermost first.
  std::span<const Step> operator[](profile::LocationId id) const {
    return {steps_.data() + starts_[raw(id)], steps_.data() + starts_[raw(id) + 1]};
  }

 private:
  std::vector<uint32_t> starts_;
  std::vector<Step> steps_;
};

enum class PathId : uint32_t { none = UINT32_MAX };

struct PathNode {
  Step step;
  /// Below this node's own id. Only a root has none, and a root has no step.
  PathId parent = PathId::none;
  /// The nodes below this one are those between its id and this.
  PathId end = PathId::none;
  Weight self;
  Weight total;
};

/// Nodes lie in depth-first order, so that a walk reads memory in sequence. The order of siblings depends on the order
/// of entries, so ids must not reach an output.
struct PathTree {
  IdVector<PathId, PathNode> nodes;
  /// For each group of samples; none for an empty one.
  std::vector<PathId> roots;

  static PathId after(PathId id) { return PathId{raw(id) + 1}; }

  template <class Visit>
  void for_each_child(PathId parent, Visit&& visit) const {
    for (PathId id = after(parent); id != nodes[parent].end; id = nodes[id].end) {
      visit(id);
    }
  }

  /// Calls `enter(PathId)` on the way down and `leave(PathId)` on the way back, for all nodes below `root`.
  template <class Enter, class Leave>
  void walk(PathId root, Enter&& enter, Leave&& leave) const {
    for (PathId id = after(root); id != nodes[root].end; id = after(id)) {
      enter(id);
      for (PathId done = id; done != root && nodes[done].end == after(id); done = nodes[done].parent) {
        leave(done);
      }
    }
  }
};

using PathTrie = Trie<PathId, Step>;

struct PathWeight {
  PathId path{};
  Weight weight;
};

/// The distinct paths, numbered as they were met.
struct CollapsedStacks {
  PathTrie paths;
  /// For each group of samples; none for an empty one.
  std::vector<PathId> roots;
  /// A path may stand here more than once.
  std::vector<PathWeight> weights;
};

CollapsedStacks collapse_stacks(const profile::Profile& profile, const SampleGroups& groups,
                                const LocationSteps& steps);

/// For each node, how many lie at and below it.
IdVector<PathId, uint32_t> subtree_sizes(const PathTrie& paths);

/// Numbers the nodes anew, and adds up their weights.
PathTree lay_out(const CollapsedStacks& stacks);

/// Only the stacks that end at `leaves`, which are below one root.
PathTree paths_to(const PathTree& tree, std::span<const PathId> leaves);

}  // namespace scorch::analysis
