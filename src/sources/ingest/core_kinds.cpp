#include "sources/ingest/core_kinds.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "model/profile/derived_events.h"
#include "model/profile/filter.h"
#include "perf/file/core_events.h"
#include "perf/records/core_part.h"
#include "sources/ingest/describe.h"

namespace scorch::ingest {
namespace {

using perfdata::CoreEvent;
using NewEventIds = IdVector<EventId, EventId>;

bool is_kept_apart(const CoreEvent& sum, std::span<const std::string> wanted, const records::EventTable& events) {
  bool names_a_part = false;
  for (const std::string& name : wanted) {
    if (profile::names_event(name, sum.name)) return false;
    for (const CoreEvent::Part& part : sum.parts) {
      names_a_part |= profile::names_event_with_any_modifiers(name, events[part.event].name);
    }
  }
  return names_a_part;
}

void mark_entries_with_pmus(std::span<const CoreEvent> found, profile::Profile& profile) {
  IdVector<EventId, std::string_view> pmus;
  pmus.resize(profile.events.size());
  for (const CoreEvent& event : found) {
    for (const CoreEvent::Part& part : event.parts) {
      pmus[part.event] = part.pmu;
    }
  }
  for (profile::Entry& entry : profile.entries) {
    const std::string_view pmu = pmus[profile.events[entry.event].derived_from.value_or(entry.event)];
    if (!pmu.empty()) entry.attributes = profile.attributes.with(entry.attributes, profile::attribute::pmu, pmu);
  }
}

/// All but the totals, which follow from the entries.
void add_part_to_sum(const profile::Event& part, profile::Event& sum) {
  sum.filtered_out += part.filtered_out;
  sum.largest_cluster = std::max(sum.largest_cluster, part.largest_cluster);
  sum.is_timed |= part.is_timed;
  sum.precise &= part.precise;
  sum.has_stacks |= part.has_stacks;
}

profile::Event sum_of_parts(const CoreEvent& found, const IdVector<EventId, profile::Event>& events,
                            const records::EventTable& recorded) {
  const EventId first = found.parts.front().event;
  profile::Event sum = events[first];
  sum.name = found.name;
  sum.standard_name = standard_name(records::without_extended_type(recorded[first].attr));
  // The order of the kinds of core differs between recorders.
  std::set<std::string_view> encodings;
  for (const CoreEvent::Part& part : found.parts) {
    const profile::Event& event = events[part.event];
    if (part.event != first) add_part_to_sum(event, sum);
    encodings.insert(event.encoding);
    sum.parts.push_back({.name = event.name, .pmu = part.pmu, .position = raw(part.event), .total = event.total});
  }
  sum.encoding.clear();
  for (const std::string_view encoding : encodings) {
    sum.encoding += encoding;
  }
  return sum;
}

/// Derives again, from the new events, those of `old_events` that were derived.
void add_up_derived_events(const IdVector<EventId, profile::Event>& old_events, NewEventIds& new_ids,
                           profile::Profile& profile) {
  std::map<std::pair<EventId, profile::EventKind>, std::vector<EventId>> parts;
  for (const EventId id : old_events.ids()) {
    const profile::Event& event = old_events[id];
    if (event.derived_from) parts[{new_ids[*event.derived_from], event.kind}].push_back(id);
  }
  for (const auto& [source, old_ids] : parts) {
    const EventId sum = profile::add_derived_event(profile, source.first, source.second);
    for (const EventId id : old_ids) {
      add_part_to_sum(old_events[id], profile.events[sum]);
      new_ids[id] = sum;
    }
  }
}

/// Returns the new id of each event.
NewEventIds replace_parts_by_sums(std::span<const CoreEvent> sums, const records::EventTable& recorded,
                                  profile::Profile& profile) {
  const IdVector<EventId, profile::Event> old_events = std::exchange(profile.events, {});
  std::map<EventId, const CoreEvent*> sum_of_part;
  for (const CoreEvent& sum : sums) {
    for (const CoreEvent::Part& part : sum.parts) {
      sum_of_part[part.event] = &sum;
    }
  }
  NewEventIds new_ids;
  new_ids.resize(old_events.size());
  for (const EventId id : old_events.ids()) {
    if (old_events[id].derived_from) continue;
    const auto found = sum_of_part.find(id);
    if (found == sum_of_part.end()) {
      new_ids[id] = profile.events.add(old_events[id]);
      continue;
    }
    const CoreEvent& sum = *found->second;
    const EventId first = sum.parts.front().event;
    new_ids[id] = id == first ? profile.events.add(sum_of_parts(sum, old_events, recorded)) : new_ids[first];
  }
  add_up_derived_events(old_events, new_ids, profile);
  return new_ids;
}

}  // namespace

std::vector<std::string> with_names_of_parts(std::span<const std::string> wanted, const perfdata::Header& header) {
  if (wanted.empty()) return {};
  const std::vector<CoreEvent> found = perfdata::find_core_events(header);
  std::vector<std::string> names;
  for (const std::string& name : wanted) {
    const auto is_named = [&](const records::Event& event) { return profile::names_event(name, event.name); };
    const bool names_recorded_event = std::ranges::any_of(header.events.all(), is_named);
    const size_t known = names.size();
    for (const CoreEvent& sum : found) {
      for (const CoreEvent::Part& part : sum.parts) {
        const std::string& own = header.events[part.event].name;
        const bool names_part = !names_recorded_event && profile::names_event_with_any_modifiers(name, own);
        if (names_part || (sum.is_sum && profile::names_event(name, sum.name))) names.push_back(own);
      }
    }
    if (names_recorded_event || names.size() == known) names.push_back(name);
  }
  return names;
}

void add_up_core_kinds(const perfdata::Header& header, std::span<const std::string> wanted, profile::Profile& profile) {
  std::vector<CoreEvent> found = perfdata::find_core_events(header);
  if (found.empty()) return;
  mark_entries_with_pmus(found, profile);

  std::erase_if(found, [&](const CoreEvent& sum) { return !sum.is_sum || is_kept_apart(sum, wanted, header.events); });
  const NewEventIds new_ids = replace_parts_by_sums(found, header.events, profile);
  for (profile::Entry& entry : profile.entries) {
    entry.event = new_ids[entry.event];
  }
  for (auto& [event, lost] : profile.health.lost_by_event) {
    event = new_ids[event];
  }
  profile::add_up_totals(profile);
}

}  // namespace scorch::ingest
