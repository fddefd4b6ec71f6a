#include "model/profile/recorded_events.h"

#include <algorithm>
#include <map>

namespace scorch::profile {

std::vector<RecordedEvent> recorded_events(const Profile& profile) {
  std::vector<RecordedEvent> events;
  std::map<uint32_t, RecordedEvent> parts;
  for (const EventId id : profile.events.ids()) {
    if (profile.events[id].parts.empty() && profile.events[id].is_listed) events.push_back({id});
    for (const EventPart& part : profile.events[id].parts) {
      parts[part.position] = {id, &part};
    }
  }
  for (const auto& [position, part] : parts) {
    events.insert(events.begin() + static_cast<ptrdiff_t>(std::min<size_t>(position, events.size())), part);
  }
  return events;
}

}  // namespace scorch::profile
