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

Result<> add_filter(const std::string& filter, std::string_view list, std::span<EventSpec> events) {
  bool has_tracepoint = false;
  for (EventSpec& event : events) {
    if (event.attr.type != PERF_TYPE_TRACEPOINT) continue;
    event.filter = filter;
    has_tracepoint = true;
  }
  if (has_tracepoint || filter.empty()) return {};
  return fail_usage("--filter holds for the tracepoints of the -e before it, and '{}' has none", list);
}

}  // namespace

Result<std::vector<EventSpec>> parse_events(std::span<const std::string> lists, const EventRoots& roots,
                                            std::span<const std::string> filters) {
  EventResolver resolver(roots);
  std::vector<EventSpec> events;
  for (size_t list = 0; list < lists.size(); ++list) {
    const size_t first = events.size();
    SCORCH_ASSIGN(const std::vector<GroupText> groups, split_event_list(lists[list]));
    for (const GroupText& group : groups) {
      SCORCH_TRY(append_group(resolver, group, events));
    }
    if (list < filters.size()) SCORCH_TRY(add_filter(filters[list], lists[list], std::span(events).subspan(first)));
  }
  lead_topdown_metrics(events);
  return events;
}

Result<std::vector<EventSpec>> parse_events(std::string_view list, const EventRoots& roots) {
  return parse_events(std::vector{std::string(list)}, roots);
}

void keep_to_level(EventSpec& event, CpuLevel level) {
  if (level == CpuLevel::unknown || event.levels_given || event.is_uncore) return;
  event.levels_given = true;
  event.attr.exclude_user = level != CpuLevel::user;
  event.attr.exclude_kernel = level != CpuLevel::kernel;
  event.attr.exclude_hv = 1;
}

}  // namespace scorch::kernel
