#include "views/script/event_list.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "views/script/attribute_text.h"

namespace scorch::script {
namespace {

std::string details_of(const perf_event_attr& attr, const EventListView& view) {
  std::vector<std::string> parts;
  if (view.settings) {
    for (const AttributeSetting& setting : settings_of(attr)) {
      parts.push_back(fmt::format("{}: {}", setting.name, setting.value));
    }
  } else if (view.rates) {
    parts.push_back(fmt::format("sample_{}={}", attr.freq ? "freq" : "period", attr.sample_period));
  }
  return parts.empty() ? "" : fmt::format(": {}", fmt::join(parts, ", "));
}

}  // namespace

void write_event_list(Output& output, const perfdata::Header& header, const EventListView& view) {
  const std::vector<records::Event>& events = header.events.all();
  const std::vector<perfdata::EventGroup>& groups = header.features.groups;
  for (size_t index = 0; index < events.size(); ++index) {
    std::string line = events[index].name;
    const auto group = std::ranges::find(groups, index, &perfdata::EventGroup::leader);
    if (!view.groups) {
      line += details_of(events[index].attr, view);
    } else if (group != groups.end() && group->members > 1) {
      for (uint32_t member = 1; member < group->members && index + 1 < events.size(); ++member) {
        line += "," + events[++index].name;
      }
      line = fmt::format("{}{{{}}}", group->name == "{anon_group}" ? "" : group->name, line);
    }
    output.print("{}\n", printable(line));
  }
}

}  // namespace scorch::script
