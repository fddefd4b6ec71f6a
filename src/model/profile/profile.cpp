#include "model/profile/profile.h"

#include <algorithm>
#include <compare>
#include <tuple>

#include "model/profile/stack_set.h"

namespace scorch::profile {
namespace {

using StackIds = IdVector<StackId, StackId>;

StackId renumbered(const StackIds& new_ids, StackId id) {
  return id == StackId::none ? id : new_ids[id];
}

void replace_stacks(Profile& profile, IdVector<StackId, StackNode> stacks, const StackIds& new_ids) {
  profile.stacks = std::move(stacks);
  for (Entry& entry : profile.entries) {
    entry.callers = renumbered(new_ids, entry.callers);
  }
}

void merge_used_stacks(Profile& profile) {
  std::vector<bool> used(profile.stacks.size());
  for (const Entry& entry : profile.entries) {
    for (StackId id = entry.callers; id != StackId::none && !used[raw(id)]; id = profile.stacks[id].caller) {
      used[raw(id)] = true;
    }
  }
  StackSet merged;
  StackIds new_ids;
  new_ids.resize(profile.stacks.size(), StackId::none);
  for (const StackId id : profile.stacks.ids()) {
    const StackNode& node = profile.stacks[id];
    if (used[raw(id)]) new_ids[id] = merged.add(node.location, renumbered(new_ids, node.caller));
  }
  replace_stacks(profile, std::move(merged).take(), new_ids);
}

/// Numbers distinct stacks breadth first, with each node's callees in the order of their locations.
void sort_stacks(Profile& profile) {
  StackIds first_callee;
  StackIds next_sibling;
  first_callee.resize(profile.stacks.size(), StackId::none);
  next_sibling.resize(profile.stacks.size());
  StackId first_root = StackId::none;
  for (const StackId id : profile.stacks.ids()) {
    const StackId caller = profile.stacks[id].caller;
    next_sibling[id] = std::exchange(caller == StackId::none ? first_root : first_callee[caller], id);
  }

  std::vector<StackId> order;
  order.reserve(profile.stacks.size());
  const auto append_siblings = [&](StackId first) {
    const auto start = static_cast<ptrdiff_t>(order.size());
    for (StackId id = first; id != StackId::none; id = next_sibling[id]) {
      order.push_back(id);
    }
    std::sort(order.begin() + start, order.end(), [&](StackId left, StackId right) {
      return profile.stacks[left].location < profile.stacks[right].location;
    });
  };

  IdVector<StackId, StackNode> sorted;
  sorted.reserve(profile.stacks.size());
  StackIds new_ids;
  new_ids.resize(profile.stacks.size());
  append_siblings(first_root);
  while (sorted.size() < order.size()) {
    const StackId id = order[sorted.size()];
    new_ids[id] = sorted.add({profile.stacks[id].location, renumbered(new_ids, profile.stacks[id].caller)});
    append_siblings(first_callee[id]);
  }
  replace_stacks(profile, std::move(sorted), new_ids);
}

/// For each id that the entries have in `field`, a number that follows the order of `content(id)` and is equal for
/// equal contents. An id of none comes first.
template <class Id, class Content>
auto rank_by_content(const std::vector<Entry>& entries, Id Entry::*field, size_t id_count, const Content& content) {
  std::vector<uint32_t> ranks(id_count);
  std::vector<std::pair<decltype(content(Id{})), Id>> used;
  for (const Entry& entry : entries) {
    const Id id = entry.*field;
    if (id != Id::none && std::exchange(ranks[raw(id)], 1) == 0) used.emplace_back(content(id), id);
  }
  std::sort(used.begin(), used.end(), [](const auto& left, const auto& right) { return left.first < right.first; });
  for (uint32_t index = 0, rank = 0; index < used.size(); ++index) {
    if (index == 0 || used[index - 1].first != used[index].first) ++rank;
    ranks[raw(used[index].second)] = rank;
  }
  return [ranks = std::move(ranks)](Id id) { return id == Id::none ? 0 : ranks[raw(id)]; };
}

void merge_entries(Profile& profile) {
  std::vector<Entry>& entries = profile.entries;
  const auto attributes = rank_by_content(entries, &Entry::attributes, profile.attributes.size(),
                                          [&](AttributeSetId id) { return profile.attributes.list(id); });
  const auto measures = rank_by_content(entries, &Entry::measures, profile.measures.size(),
                                        [&](MeasuresId id) { return profile.measures[id]; });
  const auto main_key = [](const Entry& entry) {
    return std::tie(entry.event, entry.thread, entry.time, entry.callers, entry.leaf, entry.cpu, entry.level);
  };
  const auto other_key = [&](const Entry& entry) {
    return std::tuple(attributes(entry.attributes), measures(entry.measures), entry.stack_end);
  };
  const auto precedes = [&](const Entry& left, const Entry& right) {
    const std::strong_ordering order = main_key(left) <=> main_key(right);
    return std::is_neq(order) ? std::is_lt(order) : other_key(left) < other_key(right);
  };
  std::sort(entries.begin(), entries.end(), precedes);
  size_t kept = 0;
  for (const Entry& entry : entries) {
    if (kept > 0 && !precedes(entries[kept - 1], entry)) {
      entries[kept - 1].weight += entry.weight;
    } else {
      entries[kept++] = entry;
    }
  }
  entries.resize(kept);
}

}  // namespace

uint64_t samples_stood_for(const Profile& profile, EventId event, const Weight& weight) {
  if (!profile.health.is_thinned || is_made_of_calls(profile.events[event].kind)) return weight.samples;
  const Sampling sampling = profile.events[event].sampling.value_or(Sampling());
  const bool is_clock = profile.events[event].kind == EventKind::cpu_time && sampling.frequency != 0;
  const uint64_t usual = std::max<uint64_t>(1, is_clock ? 1'000'000'000 / sampling.frequency : sampling.period);
  return (weight.period + usual / 2) / usual;
}

void add_up_totals(Profile& profile) {
  for (Event& event : profile.events) {
    event.total = {};
    event.truncated_samples = 0;
  }
  for (const Entry& entry : profile.entries) {
    Event& event = profile.events[entry.event];
    event.total += entry.weight;
    if (entry.stack_end != records::StackEnd::root) event.truncated_samples += entry.weight.samples;
  }
}

void canonicalize(Profile& profile) {
  merge_used_stacks(profile);
  sort_stacks(profile);
  merge_entries(profile);
}

void keep_innermost_frames(Profile& profile, uint32_t count) {
  StackSet shortened;
  std::vector<LocationId> chain;
  for (Entry& entry : profile.entries) {
    chain.clear();
    for (StackId id = entry.callers; id != StackId::none && chain.size() + 1 < count; id = profile.stacks[id].caller) {
      chain.push_back(profile.stacks[id].location);
    }
    entry.callers = shortened.add_chain(chain);
  }
  profile.stacks = std::move(shortened).take();
}

}  // namespace scorch::profile
