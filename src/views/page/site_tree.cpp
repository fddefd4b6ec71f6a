#include "views/page/site_tree.h"

#include <algorithm>

#include "model/profile/stack_set.h"

namespace scorch::page {
namespace {

using profile::StackId;

/// For each node, the first of its children and its next sibling, in the order of their sites.
struct Siblings {
  StackId first_root = StackId::none;
  IdVector<StackId, StackId> first_child;
  IdVector<StackId, StackId> next;

  explicit Siblings(const IdVector<StackId, profile::StackNode>& nodes) {
    std::vector<std::pair<profile::LocationId, StackId>> order;
    order.reserve(nodes.size());
    for (const StackId id : nodes.ids()) {
      order.emplace_back(nodes[id].location, id);
    }
    std::sort(order.rbegin(), order.rend());
    first_child.resize(nodes.size(), StackId::none);
    next.resize(nodes.size());
    for (const auto& [site, id] : order) {
      const StackId caller = nodes[id].caller;
      next[id] = std::exchange(caller == StackId::none ? first_root : first_child[caller], id);
    }
  }
};

}  // namespace

SiteTree build_site_tree(std::span<const TreeInput> inputs) {
  SiteTree result;
  profile::StackSet tree;
  for (const TreeInput& input : inputs) {
    const profile::Profile& profile = input.profile;
    IdVector<StackId, StackId> node_of_stack;
    const auto descend = [&](StackId callers, profile::LocationId id) {
      StackId node = callers == StackId::none ? callers : node_of_stack[callers];
      const profile::Location& location = profile.locations[id];
      for (uint32_t index = location.frame_count; index-- > 0;) {
        node = tree.add(profile::LocationId{input.site_of_frame[location.first_frame + index]}, node);
      }
      return node;
    };
    for (const profile::StackNode& stack : profile.stacks) {
      node_of_stack.add(descend(stack.caller, stack.location));
    }
    std::vector<uint32_t>& ends = result.node_of_entry.emplace_back();
    for (const profile::Entry& entry : profile.entries) {
      ends.push_back(raw(input.holds(entry) ? descend(entry.callers, entry.leaf) : StackId::none));
    }
  }
  const IdVector<StackId, profile::StackNode> nodes = std::move(tree).take();
  std::vector<bool> used(nodes.size());
  for (const auto& ends : result.node_of_entry) {
    for (const uint32_t end : ends) {
      for (StackId id{end}; id != StackId::none && !used[raw(id)]; id = nodes[id].caller) {
        used[raw(id)] = true;
      }
    }
  }
  const Siblings siblings(nodes);
  std::vector<uint32_t> placed(nodes.size());
  std::vector<std::pair<StackId, uint32_t>> pending = {{siblings.first_root, 0}};
  uint32_t count = 0;
  uint32_t open_levels = 0;
  while (!pending.empty()) {
    const auto [id, depth] = pending.back();
    pending.pop_back();
    if (id == StackId::none) continue;
    pending.emplace_back(siblings.next[id], depth);
    if (!used[raw(id)]) continue;
    pending.emplace_back(siblings.first_child[id], depth + 1);
    result.nodes.add_row({open_levels - depth, raw(nodes[id].location)});
    open_levels = depth + 1;
    placed[raw(id)] = count++;
  }
  for (auto& ends : result.node_of_entry) {
    for (uint32_t& end : ends) {
      if (end != raw(StackId::none)) end = placed[end];
    }
  }
  return result;
}

}  // namespace scorch::page
