#include "views/annotate/memory_use.h"

#include <algorithm>

namespace scorch::annotate {

HashMap<profile::LocationId, MemoryUse> memory_use_in(const profile::Profile& profile, profile::FunctionId function) {
  using profile::EventKind;
  const bool has_accesses = std::ranges::count(profile.events, EventKind::accesses, &profile::Event::kind) > 0;
  const EventKind kind = has_accesses ? EventKind::accesses : EventKind::fetches;

  HashMap<profile::LocationId, MemoryUse> uses;
  for (const profile::Entry& entry : profile.entries) {
    if (profile.events[entry.event].kind != kind || profile.locations[entry.leaf].symbol != function) continue;
    const auto text = [&](std::string_view name) {
      return profile.attributes.find<std::string_view>(entry.attributes, name);
    };
    // With skid, the sampled instruction is not the one that made the access.
    if (text(profile::attribute::skid)) continue;

    const uint64_t samples = entry.weight.samples;
    const std::optional<uint64_t> latency = profile.measure(entry, profile::Measure::latency);
    uses[entry.leaf] += {.accesses = samples,
                         .misses = text(profile::attribute::l1_cache) == "miss" ? samples : 0,
                         .latency_cycles = latency.value_or(0) * samples,
                         .timed_accesses = latency ? samples : 0};
  }
  return uses;
}

}  // namespace scorch::annotate
