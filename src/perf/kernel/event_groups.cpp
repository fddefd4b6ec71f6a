#include "perf/kernel/event_groups.h"

#include <algorithm>
#include <map>
#include <string>
#include <tuple>

namespace scorch::kernel {
namespace {

// The kernel's own numbers for these, in the event and umask fields: see arch/x86/include/asm/perf_event.h.
constexpr uint64_t slots_code = 0x0400;
constexpr uint64_t first_metric_code = 0x8000;
constexpr uint64_t last_metric_code = 0x8700;

using EventGroup = std::vector<EventSpec>;

/// One event of each PMU that needs a group of its own, in the order in which they first come.
std::vector<const EventSpec*> group_owners(std::span<const EventSpec> events) {
  std::vector<const EventSpec*> owners;
  for (const EventSpec& event : events) {
    const bool is_known = std::ranges::any_of(owners, [&](const EventSpec* owner) { return owner->pmu == event.pmu; });
    if (!is_known && (event.core_kind || event.one_of_several)) owners.push_back(&event);
  }
  return owners;
}

/// A member counts only while its group does, so one of a group on a kind of core is itself tied to that kind.
EventSpec tied_to_core_kind(EventSpec event, const EventSpec& owner, bool has_other_kinds) {
  event.pmu = owner.pmu;
  event.cpus = owner.cpus;
  event.core_kind = owner.core_kind;
  event.one_of_several = has_other_kinds;
  if (has_other_kinds) event.common_name = event.name;
  return event;
}

bool is_slots_of(const EventSpec& event, const EventSpec& metric) {
  return event.attr.type == metric.attr.type && event.attr.config == slots_code;
}

/// It has the metric's modifiers, since those of the leader decide what the hardware counts.
EventSpec slots_for(const EventSpec& metric) {
  EventSpec slots = metric;
  slots.attr.config = slots_code;
  slots.name = metric.core_kind ? metric.pmu + "/slots/" : "slots";
  if (metric.attr.exclude_user != metric.attr.exclude_kernel) {
    slots.name += metric.core_kind ? "" : ":";
    slots.name += metric.attr.exclude_user ? 'k' : 'u';
  }
  slots.common_name.clear();
  slots.misses_core_kinds = false;
  slots.one_of_several = false;
  slots.is_topdown_metric = false;
  slots.scale = 1;
  slots.unit.clear();
  return slots;
}

std::vector<EventGroup> groups_of_events(std::span<const EventSpec> events) {
  std::vector<EventGroup> groups;
  for (const EventSpec& event : events) {
    if (!event.follows_leader || groups.empty()) groups.emplace_back();
    groups.back().push_back(event);
  }
  return groups;
}

/// Moves the metrics that stand alone, and a `slots` that does, to the first of them with the same PMU and levels.
void gather_lone_metrics(std::vector<EventGroup>& groups) {
  const auto sort_of = [](const EventSpec& event) {
    return std::tuple<uint32_t, bool, bool>(event.attr.type, event.attr.exclude_user, event.attr.exclude_kernel);
  };
  std::map<std::tuple<uint32_t, bool, bool>, EventGroup*> gathered;
  for (const EventGroup& group : groups) {
    if (group.size() == 1 && group.front().is_topdown_metric) gathered[sort_of(group.front())] = nullptr;
  }
  for (EventGroup& group : groups) {
    const EventSpec& event = group.front();
    const auto place = gathered.find(sort_of(event));
    const bool belongs = event.is_topdown_metric || event.attr.config == slots_code;
    if (group.size() > 1 || place == gathered.end() || !belongs) continue;
    if (place->second == nullptr) {
      place->second = &group;
      continue;
    }
    place->second->push_back(event);
    group.clear();
  }
}

void put_slots_first(EventGroup& group) {
  const auto metric = std::ranges::find(group, true, &EventSpec::is_topdown_metric);
  if (metric == group.end()) return;
  const auto slots = std::ranges::find_if(group, [&](const EventSpec& event) { return is_slots_of(event, *metric); });
  const perf_event_attr old_leader = group.front().attr;
  if (slots == group.end()) {
    group.insert(group.begin(), slots_for(*metric));
  } else {
    std::rotate(group.begin(), slots, slots + 1);
  }
  for (EventSpec& event : group) {
    event.follows_leader = &event != &group.front();
    event.attr.pinned = old_leader.pinned && !event.follows_leader;
    event.attr.exclusive = old_leader.exclusive && !event.follows_leader;
  }
}

}  // namespace

std::vector<GroupMember> group_by_pmu(std::span<const EventSpec> events) {
  const std::vector<const EventSpec*> owners = group_owners(events);
  const auto is_on_core_kind = [](const EventSpec* owner) { return owner->core_kind.has_value(); };
  const bool has_several_kinds = std::ranges::count_if(owners, is_on_core_kind) > 1;
  const bool covers_all_kinds = std::ranges::any_of(
      events, [](const EventSpec& event) { return !event.common_name.empty() && !event.misses_core_kinds; });

  std::vector<GroupMember> members;
  for (size_t part = 0; part < std::max<size_t>(owners.size(), 1); ++part) {
    const EventSpec* owner = owners.empty() ? nullptr : owners[part];
    const size_t leader = members.size();
    for (size_t index = 0; index < events.size(); ++index) {
      const EventSpec& event = events[index];
      const bool has_owner = std::ranges::any_of(owners, [&](const EventSpec* any) { return any->pmu == event.pmu; });
      if (!has_owner && !event.is_uncore && owner != nullptr && owner->core_kind) {
        members.push_back({index, tied_to_core_kind(event, *owner, has_several_kinds)});
        members.back().event.misses_core_kinds = has_several_kinds && !covers_all_kinds;
      } else if (has_owner ? owner != nullptr && event.pmu == owner->pmu : part == 0) {
        members.push_back({index, event});
      } else {
        continue;
      }
      members.back().event.follows_leader = members.size() > leader + 1;
    }
  }
  return members;
}

bool is_topdown_metric(const EventSpec& event, const Pmu& pmu) {
  const uint64_t code = event.attr.config & 0xffff;
  const bool has_its_code = code >= first_metric_code && code <= last_metric_code && (code & 0xff) == 0;
  return has_its_code && pmu.is_core && event.attr.type == pmu.type && pmu.find_alias("slots").has_value() &&
         pmu.find_alias("topdown-retiring").has_value();
}

void lead_topdown_metrics(std::vector<EventSpec>& events) {
  if (std::ranges::none_of(events, &EventSpec::is_topdown_metric)) return;
  std::vector<EventGroup> groups = groups_of_events(events);
  gather_lone_metrics(groups);
  events.clear();
  for (EventGroup& group : groups) {
    put_slots_first(group);
    events.insert(events.end(), group.begin(), group.end());
  }
}

}  // namespace scorch::kernel
