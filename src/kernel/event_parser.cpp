#include "kernel/event_parser.h"

#include "base/text.h"
#include "kernel/event_syntax.h"
#include "kernel/generic_events.h"

namespace scorch::kernel {
namespace {

Result<EventSpec> resolve_plain_name(std::string_view name) {
  EventSpec event;
  event.attr.size = sizeof event.attr;
  const std::string lower_name = lower_case(name);
  if (const auto generic = find_generic_event(name)) {
    event.attr.type = generic->type;
    event.attr.config = generic->config;
  } else if (const auto code =
                 lower_name.starts_with('r') ? parse_integer<uint64_t>(name.substr(1), 16) : std::nullopt) {
    event.attr.type = PERF_TYPE_RAW;
    event.attr.config = *code;
  } else {
    return fail("there is no event '{}'. 'scorch list' shows those that exist here.", name);
  }
  return event;
}

}  // namespace

Result<std::vector<EventSpec>> parse_events(std::string_view list, const EventRoots&) {
  SCORCH_ASSIGN(const std::vector<GroupText> groups, split_event_list(list));
  std::vector<EventSpec> events;
  for (const GroupText& group : groups) {
    const size_t leader = events.size();
    for (const std::string_view text : group.members) {
      const size_t colon = text.find(':');
      SCORCH_ASSIGN(EventSpec event, resolve_plain_name(text.substr(0, colon)));
      event.name = text;
      event.follows_leader = events.size() > leader;
      const std::string own(colon == std::string_view::npos ? "" : text.substr(colon + 1));
      SCORCH_TRY(apply_modifiers(own + std::string(group.modifiers), event));
      events.push_back(std::move(event));
    }
  }
  return events;
}

Result<std::vector<EventSpec>> parse_events(std::span<const std::string> lists, const EventRoots& roots) {
  std::vector<EventSpec> events;
  for (const std::string& list : lists) {
    SCORCH_ASSIGN(const std::vector<EventSpec> more, parse_events(list, roots));
    events.insert(events.end(), more.begin(), more.end());
  }
  return events;
}

}  // namespace scorch::kernel
