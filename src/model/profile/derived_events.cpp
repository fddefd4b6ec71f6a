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
                             .derived_from = recorded,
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
  const auto cycles_of = [&](const Entry& entry) {
    return profile.measure(entry, Measure::latency).value_or(0) * entry.weight.samples;
  };
  IdVector<EventId, uint64_t> cycles;
  cycles.resize(profile.events.size());
  for (const Entry& entry : profile.entries) {
    cycles[entry.event] += cycles_of(entry);
  }
  for (Entry& entry : profile.entries) {
    if (cycles[entry.event] != 0) entry.weight.period = cycles_of(entry);
  }
  for (const EventId id : profile.events.ids()) {
    if (cycles[id] == 0) continue;
    profile.events[id].unit = Unit::cycles;
    profile.events[id].total.period = cycles[id];
  }
}

void keep_derived_events(Profile& profile, std::span<const std::string> wanted) {
  IdVector<EventId, Event> kept;
  IdVector<EventId, std::optional<EventId>> new_ids;
  for (Event& event : profile.events) {
    const auto picks_it = [&](const std::string& name) { return names_event(name, event.name); };
    const bool stays = event.derived_from && (wanted.empty() || std::ranges::any_of(wanted, picks_it));
    event.derived_from.reset();
    new_ids.add(stays ? std::optional(kept.add(std::move(event))) : std::nullopt);
  }
  profile.events = std::move(kept);
  std::erase_if(profile.entries, [&](const Entry& entry) { return !new_ids[entry.event]; });
  for (Entry& entry : profile.entries) {
    entry.event = *new_ids[entry.event];
  }
  weigh_by_latency(profile);
}

}  // namespace scorch::profile
