#include "perf/kernel/event_parser.h"

#include <algorithm>

#include "perf/kernel/event_resolver.h"
#include "perf/kernel/event_syntax.h"

namespace scorch::kernel {
namespace {

struct GroupMember {
  EventSpec event;
  std::string modifiers;
};

/// The kernel takes no group that spans two hardware PMUs. So where names stand for several, such as both kinds of
/// core, each of those PMUs gets a group of its own. All other members stay in the first.
Result<> append_group(EventResolver& resolver, const GroupText& group, std::vector<EventSpec>& events) {
  std::vector<GroupMember> members;
  std::vector<std::string> pmus;
  for (const std::string_view whole : group.members) {
    SCORCH_ASSIGN(const EventText text, split_event(whole));
    SCORCH_ASSIGN(std::vector<EventSpec> found, resolver.resolve(text));
    for (EventSpec& event : found) {
      if (found.size() > 1 && !event.pmu.empty() && std::ranges::count(pmus, event.pmu) == 0) pmus.push_back(event.pmu);
      members.push_back({std::move(event), fmt::format("{}{}", text.modifiers, group.modifiers)});
    }
  }

  const auto part_of = [&](const GroupMember& member) {
    const auto found = std::ranges::find(pmus, member.event.pmu);
    return found == pmus.end() ? 0 : found - pmus.begin();
  };
  std::ranges::stable_sort(members, {}, part_of);
  for (size_t index = 0; index < members.size(); ++index) {
    EventSpec event = members[index].event;
    event.follows_leader = group.has_braces && index > 0 && part_of(members[index]) == part_of(members[index - 1]);
    SCORCH_TRY(apply_modifiers(members[index].modifiers, event));
    events.push_back(std::move(event));
  }
  return {};
}

}  // namespace

Result<std::vector<EventSpec>> parse_events(std::span<const std::string> lists, const EventRoots& roots) {
  EventResolver resolver(roots);
  std::vector<EventSpec> events;
  for (const std::string& list : lists) {
    SCORCH_ASSIGN(const std::vector<GroupText> groups, split_event_list(list));
    for (const GroupText& group : groups) {
      SCORCH_TRY(append_group(resolver, group, events));
    }
  }
  return events;
}

Result<std::vector<EventSpec>> parse_events(std::string_view list, const EventRoots& roots) {
  return parse_events(std::vector{std::string(list)}, roots);
}

}  // namespace scorch::kernel
