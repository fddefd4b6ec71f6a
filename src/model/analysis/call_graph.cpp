#include "model/analysis/call_graph.h"

#include <algorithm>
#include <utility>

#include "base/hash_map.h"

namespace scorch::analysis {
namespace {

class ArcCollector {
 public:
  ArcCollector(const profile::Profile& profile, EventId event) : profile_(profile), event_(event) {}

  void add(profile::LocationId target, profile::StackId callers, const Weight& weight) {
    const profile::FunctionId callee = profile_.locations[target].symbol;
    const bool is_root = callers == profile::StackId::none;
    const profile::LocationId site = is_root ? profile::LocationId{} : profile_.stacks[callers].location;
    const CallGraph::Arc first{.site = site, .callee = callee, .target = target};
    CallGraph::Arc& arc = (is_root ? roots_ : arcs_).try_emplace({raw(site), raw(callee)}, first).first->second;
    arc.target = std::min(arc.target, target);
    arc.count += profile::samples_stood_for(profile_, event_, weight);
    if (!is_among(callee, callers)) arc.weight += weight;
  }

  std::vector<CallGraph::Arc> arcs() const { return in_order(arcs_); }
  std::vector<CallGraph::Arc> roots() const { return in_order(roots_); }

 private:
  using Arcs = HashMap<std::pair<uint32_t, uint32_t>, CallGraph::Arc>;

  bool is_among(profile::FunctionId function, profile::StackId callers) const {
    for (profile::StackId id = callers; id != profile::StackId::none; id = profile_.stacks[id].caller) {
      if (profile_.locations[profile_.stacks[id].location].symbol == function) return true;
    }
    return false;
  }

  static std::vector<CallGraph::Arc> in_order(const Arcs& arcs) {
    std::vector<CallGraph::Arc> sorted;
    sorted.reserve(arcs.size());
    for (const auto& item : arcs) {
      sorted.push_back(item.second);
    }
    std::ranges::sort(sorted, {}, [](const CallGraph::Arc& arc) { return std::pair(arc.site, arc.callee); });
    return sorted;
  }

  const profile::Profile& profile_;
  EventId event_;
  Arcs arcs_;
  Arcs roots_;
};

}  // namespace

CallGraph build_call_graph(const profile::Profile& profile, const Selection& selection) {
  ArcCollector collector(profile, selection.event);
  IdVector<profile::LocationId, Weight> own;
  own.resize(profile.locations.size());
  IdVector<profile::StackId, Weight> below;
  below.resize(profile.stacks.size());
  for (const profile::Entry& entry : profile.entries) {
    if (!selection.holds(entry)) continue;
    own[entry.leaf] += entry.weight;
    collector.add(entry.leaf, entry.callers, entry.weight);
    if (entry.callers != profile::StackId::none) below[entry.callers] += entry.weight;
  }
  // Callers have lower ids, so a node's weight is complete when its turn comes.
  for (size_t index = profile.stacks.size(); index-- > 0;) {
    const auto id = static_cast<profile::StackId>(index);
    if (below[id].samples == 0) continue;
    const profile::StackNode& node = profile.stacks[id];
    collector.add(node.location, node.caller, below[id]);
    if (node.caller != profile::StackId::none) below[node.caller] += below[id];
  }

  CallGraph graph{.arcs = collector.arcs(), .roots = collector.roots()};
  for (const profile::LocationId id : own.ids()) {
    if (own[id].samples > 0) graph.costs.push_back({id, own[id]});
  }
  return graph;
}

}  // namespace scorch::analysis
