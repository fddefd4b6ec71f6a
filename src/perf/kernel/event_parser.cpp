#include "perf/kernel/event_parser.h"

#include "perf/kernel/event_groups.h"
#include "perf/kernel/event_resolver.h"
#include "perf/kernel/event_syntax.h"

namespace scorch::kernel {
namespace {

Result<> append_group(EventResolver& resolver, const GroupText& group, std::vector<EventSpec>& events) {
  std::vector<EventSpec> found;
  std::vector<std::string> modifiers;
  for (const std::string_view whole : group.members) {
    SCORCH_ASSIGN(const EventText text, split_event(whole));
    SCORCH_ASSIGN(const std::vector<EventSpec> named, resolver.resolve(text));
    found.insert(found.end(), named.begin(), named.end());
    modifiers.resize(found.size(), fmt::format("{}{}", text.modifiers, group.modifiers));
  }

  std::vector<GroupMember> members;
  if (group.has_braces) members = group_by_pmu(found);
  for (size_t index = 0; index < found.size() && !group.has_braces; ++index) {
    members.push_back({index, found[index]});
  }
  for (GroupMember& member : members) {
    SCORCH_TRY(apply_modifiers(modifiers[member.source], member.event));
    events.push_back(std::move(member.event));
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
  lead_topdown_metrics(events);
  return events;
}

Result<std::vector<EventSpec>> parse_events(std::string_view list, const EventRoots& roots) {
  return parse_events(std::vector{std::string(list)}, roots);
}

}  // namespace scorch::kernel
