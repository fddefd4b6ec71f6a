#include "model/analysis/code_visits.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace scorch::analysis {
namespace {

/// Reads one stretch after another, in any order. Each worker has its own.
class alignas(64) StretchReader {
 public:
  /// `groups` are those that have a root.
  StretchReader(const PathTree& paths, std::span<const uint32_t> groups, size_t code_count, bool for_trees,
                size_t worker_count)
      : paths_(paths), groups_(groups), for_trees_(for_trees), codes_(code_count), tops_(paths, worker_count) {}

  const TreeTops::Counter& tops() const { return tops_; }

  VisitedStretch read(PathId first, PathId end) {
    const auto root_of = [&](uint32_t group) { return paths_.roots()[group]; };
    finds_.resize(2 * size_t{raw(end) - raw(first)});
    find_count_ = 0;
    for (auto group = std::ranges::upper_bound(groups_, first, {}, root_of) - 1;
         group != groups_.end() && root_of(*group) < end; ++group) {
      const PathId root = root_of(*group);
      read_group(*group, std::max(first, PathTree::after(root)), std::min(end, paths_[root].end));
    }
    VisitedStretch stretch{.visits = std::exchange(visits_, {})};
    if (for_trees_) list_nodes(stretch, first);
    return stretch;
  }

 private:
  static constexpr uint32_t unvisited = UINT32_MAX;

  struct CodeState {
    /// The nodes before this lie below an entrance to the code.
    PathId covered_until{};
    uint32_t visit = unvisited;
  };
  /// A node for a list. Each visit has two lists: first its entrances, then its leaves.
  struct Find {
    PathId id;
    uint32_t list;
  };

  /// A node above the current one.
  struct OpenNode {
    PathId end;
    uint32_t step;
    bool is_entrance;
  };

  /// Notes the nodes between the root and `first`, which belong to earlier stretches.
  void descend_to(PathId root, PathId first) {
    // The root stands twice, so that every node has two above it.
    open_.assign(2, {paths_[root].end, TreeTops::no_step, false});
    for (PathId id = PathTree::after(root); id < first;) {
      const PathId end = paths_[id].end;
      if (end > first) {
        const uint32_t code = paths_.step(id).code;
        open_.push_back({end, paths_[id].step, id >= codes_[code].covered_until});
        codes_[code].covered_until = std::max(codes_[code].covered_until, end);
        touched_.push_back(code);
      }
      id = end > first ? PathTree::after(id) : end;
    }
  }

  void read_group(uint32_t group, PathId first, PathId end) {
    descend_to(paths_.roots()[group], first);
    for (PathId id = first; id < end; id = PathTree::after(id)) {
      paths_.prefetch_ahead_of(id);
      while (open_.back().end <= id) {
        open_.pop_back();
      }
      const uint32_t code = paths_.step(id).code;
      CodeState& state = codes_[code];
      if (state.visit == unvisited) {
        state.visit = static_cast<uint32_t>(visits_.size());
        visits_.push_back({.group = group, .code = code});
        touched_.push_back(code);
      }
      const bool is_entrance = id >= state.covered_until;
      if (for_trees_ && tops_.is_counting()) count_tops(group, id, is_entrance);
      if (is_entrance) {
        state.covered_until = paths_[id].end;
        CodeVisit& visit = visits_[state.visit];
        visit.total += paths_.total(id);
        visit.depth = std::min(visit.depth, static_cast<uint32_t>(open_.size() - 1));
        finds_[find_count_++] = {id, 2 * state.visit};
      }
      if (!paths_.is_leaf(id)) {
        OpenNode& open = open_.emplace_back();
        open.end = paths_[id].end;
        open.step = paths_[id].step;
        open.is_entrance = is_entrance;
      } else if (paths_.total(id) != Weight{}) {
        finds_[find_count_++] = {id, 2 * state.visit + 1};
      }
    }
    for (; !touched_.empty(); touched_.pop_back()) {
      codes_[touched_.back()] = {};
    }
  }

  /// Counts the tops that end at this node: the one that starts two frames above it, and at a leaf the shorter ones.
  [[gnu::always_inline]] void count_tops(uint32_t group, PathId id, bool is_entrance) {
    const OpenNode& caller = open_.end()[-1];
    const OpenNode& outer = open_.end()[-2];
    const uint32_t step = paths_[id].step;
    const Weight weight = paths_.total(id);
    if (outer.is_entrance) tops_.add(group, {outer.step, caller.step, step}, weight);
    if (!paths_.is_leaf(id)) return;
    if (caller.is_entrance) tops_.add(group, {caller.step, step, TreeTops::no_step}, weight);
    if (is_entrance) tops_.add(group, {step, TreeTops::no_step, TreeTops::no_step}, weight);
  }

  /// A counting sort of the finds by their lists.
  void list_nodes(VisitedStretch& stretch, PathId first) const {
    const std::span<const Find> finds(finds_.data(), find_count_);
    std::vector<uint32_t> next(2 * stretch.visits.size());
    for (const Find& find : finds) {
      ++next[find.list];
    }
    stretch.nodes.resize(finds.size());
    for (uint32_t list = 0, start = 0; list < next.size(); ++list) {
      CodeVisit& visit = stretch.visits[list / 2];
      visit.start = first;
      (list % 2 == 0 ? visit.entrances : visit.leaves) = std::span(stretch.nodes).subspan(start, next[list]);
      start += std::exchange(next[list], start);
    }
    for (const Find& find : finds) {
      stretch.nodes[next[find.list]++] = static_cast<uint16_t>(raw(find.id) - raw(first));
    }
  }

  const PathTree& paths_;
  std::span<const uint32_t> groups_;
  bool for_trees_;
  std::vector<CodeState> codes_;
  /// The codes whose state has to be reset after the group.
  std::vector<uint32_t> touched_;
  /// The root is first.
  UninitializedVector<OpenNode> open_;
  TreeTops::Counter tops_;
  std::vector<CodeVisit> visits_;
  UninitializedVector<Find> finds_;
  size_t find_count_ = 0;
};

}  // namespace

CodeVisits visit_code(const PathTree& paths, size_t code_count, bool for_trees, WorkerPool& pool) {
  constexpr size_t stretch_size = size_t{UINT16_MAX} + 1;
  std::vector<uint32_t> groups;
  for (uint32_t group = 0; group < paths.roots().size(); ++group) {
    if (paths.roots()[group] != PathId::none) groups.push_back(group);
  }
  std::vector<VisitedStretch> stretches((paths.size() + stretch_size - 1) / stretch_size);
  std::vector<std::optional<StretchReader>> readers(pool.size());
  pool.for_each(stretches.size(), [&](size_t index, unsigned worker) {
    if (!readers[worker]) readers[worker].emplace(paths, groups, code_count, for_trees, pool.size());
    const size_t end = std::min(paths.size(), (index + 1) * stretch_size);
    stretches[index] = readers[worker]->read(static_cast<PathId>(index * stretch_size), static_cast<PathId>(end));
  });
  std::vector<const TreeTops::Counter*> counters;
  for (const std::optional<StretchReader>& reader : readers) {
    if (reader) counters.push_back(&reader->tops());
  }
  return {std::move(stretches), for_trees ? TreeTops::of(counters) : std::nullopt};
}

}  // namespace scorch::analysis
