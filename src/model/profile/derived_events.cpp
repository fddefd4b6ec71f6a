#include "model/profile/derived_events.h"

#include <algorithm>
#include <array>

#include "model/profile/filter.h"

namespace scorch::profile {
namespace {

constexpr std::array<std::pair<EventKind, std::string_view>, 4> derived_kinds = {{{EventKind::accesses, "accesses"},
                                                                                  {EventKind::fetches, "fetches"},
                                                                                  {EventKind::ops, "ops"},
                                                                                  {EventKind::branches, "branches"}}};

uint64_t cycles_of(const Profile& profile, const Entry& entry) {
  return profile.measure(entry, Measure::latency).value_or(0) * entry.weight.samples;
}

IdVector<EventId, uint64_t> cycles_of_events(const Profile& profile) {
  IdVector<EventId, uint64_t> cycles;
  cycles.resize(profile.events.size());
  for (const Entry& entry : profile.entries) {
    cycles[entry.event] += cycles_of(profile, entry);
  }
  return cycles;
}

/// Makes latency the period of the events whose unit is cycles.
void apply_units(Profile& profile) {
  for (Entry& entry : profile.entries) {
    if (profile.events[entry.event].unit == Unit::cycles) entry.weight.period = cycles_of(profile, entry);
  }
  add_up_totals(profile);
}

std::string_view counted_by(const Event& event) {
  return event.standard_name.empty() ? event.name : event.standard_name;
}

/// Whether `derived` could have been read out of `recorded`, which may be in another profile.
bool could_derive(const Event& derived, const Event& recorded) {
  const bool same_encoding = !derived.encoding.empty() && derived.encoding == recorded.encoding;
  return (same_encoding || counted_by(derived) == counted_by(recorded)) && derived.is_timed == recorded.is_timed;
}

bool are_alike(const Event& left, const Event& right) {
  return left.kind == right.kind && could_derive(left, right);
}

/// Leaves, for each recorded event, one derived event of each sort that it could have, and drops all else.
void keep_sorts(Profile& profile, std::span<const Event> sorts) {
  IdVector<EventId, Event> kept;
  IdVector<EventId, std::optional<EventId>> new_ids;
  const size_t event_count = profile.events.size();
  new_ids.resize(event_count);
  for (EventId recorded{}; raw(recorded) < event_count; recorded = EventId{raw(recorded) + 1}) {
    const Event source = profile.events[recorded];
    if (source.derived_from || source.total.samples + source.filtered_out.samples == 0) continue;
    for (const Event& sort : sorts) {
      if (!could_derive(sort, source)) continue;
      const auto is_it = [&](const Event& event) { return event.derived_from == recorded && event.kind == sort.kind; };
      auto id = static_cast<EventId>(std::ranges::find_if(profile.events, is_it) - profile.events.begin());
      if (raw(id) == profile.events.size()) id = add_derived_event(profile, recorded, sort.kind);

      Event event = profile.events[id];
      event.derived_from.reset();
      event.unit = sort.unit;
      // A diff needs to know how large a sample would have been, to tell a true zero from chance.
      if (event.total.samples == 0) event.filtered_out = sort.total;
      const EventId new_id = kept.add(std::move(event));
      if (raw(id) < event_count) new_ids[id] = new_id;
    }
  }
  profile.events = std::move(kept);
  std::erase_if(profile.entries, [&](const Entry& entry) { return !new_ids[entry.event]; });
  for (Entry& entry : profile.entries) {
    entry.event = *new_ids[entry.event];
  }
}

}  // namespace

std::string_view derived_name(EventKind kind) {
  const auto* found = std::ranges::find(derived_kinds, kind, &std::pair<EventKind, std::string_view>::first);
  return found == derived_kinds.end() ? std::string_view() : found->second;
}

EventId add_derived_event(Profile& profile, EventId recorded, EventKind kind) {
  const Event& source = profile.events[recorded];
  return profile.events.add({.name = source.name + ':' + std::string(derived_name(kind)),
                             .kind = kind,
                             .unit = kind == EventKind::branches ? Unit::events : source.unit,
                             .standard_name = source.standard_name.empty() ? source.name : source.standard_name,
                             .encoding = source.encoding,
                             .derived_from = recorded,
                             .is_timed = source.is_timed,
                             .precise = source.precise || kind == EventKind::branches,
                             .has_stacks = source.has_stacks});
}

std::string_view recorded_name(std::string_view wanted) {
  const size_t colon = wanted.rfind(':');
  if (colon == std::string_view::npos) return wanted;
  const auto is_suffix = [&](const auto& kind) { return kind.second == wanted.substr(colon + 1); };
  return std::ranges::any_of(derived_kinds, is_suffix) ? wanted.substr(0, colon) : wanted;
}

void weigh_by_latency(Profile& profile) {
  const IdVector<EventId, uint64_t> cycles = cycles_of_events(profile);
  for (const EventId id : profile.events.ids()) {
    if (cycles[id] != 0) profile.events[id].unit = Unit::cycles;
  }
  apply_units(profile);
}

void choose_derived_events(Profile& profile, std::span<const std::string> wanted) {
  if (wanted.empty()) return;
  std::erase_if(profile.entries, [&](const Entry& entry) {
    const auto picks_it = [&](const std::string& name) {
      return names_event_with_any_modifiers(name, profile.events[entry.event].name);
    };
    return profile.is_derived(entry) && std::ranges::none_of(wanted, picks_it);
  });
  add_up_totals(profile);
}

void keep_derived_events(std::span<Profile* const> profiles) {
  // One event of each sort that has samples anywhere, with the unit that all of that sort get.
  std::vector<Event> sorts;
  for (const Profile* profile : profiles) {
    const IdVector<EventId, uint64_t> cycles = cycles_of_events(*profile);
    for (const EventId id : profile->events.ids()) {
      const Event& event = profile->events[id];
      if (!event.derived_from || event.total.samples == 0) continue;
      auto sort = std::ranges::find_if(sorts, [&](const Event& other) { return are_alike(event, other); });
      if (sort == sorts.end()) sort = sorts.insert(sort, event);
      if (cycles[id] != 0 && sort->unit != Unit::cycles) {
        sort->unit = Unit::cycles;
        sort->total = {event.total.samples, cycles[id]};
      }
    }
  }
  for (Profile* profile : profiles) {
    keep_sorts(*profile, sorts);
    apply_units(*profile);
  }
}

}  // namespace scorch::profile
