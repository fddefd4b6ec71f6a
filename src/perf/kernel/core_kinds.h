// Events on a hybrid processor. It has a PMU for each kind of core, so a name such as `cycles` gives one event, a part,
// for each, and the parts add up.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "perf/kernel/event_roots.h"
#include "perf/kernel/pmu_catalog.h"
#include "perf/records/event.h"

namespace scorch::kernel {

/// One name may give events of several PMUs: the kinds of core, or the instances of an uncore PMU. For each event, this
/// is the place of the first one that it adds up with, or else its own.
std::vector<size_t> first_parts(std::span<const EventSpec> events);

/// Notes in the events of a recording, which were opened from `specs`, which part each is.
void note_core_parts(std::span<const EventSpec> specs, std::span<records::Event> events);

/// Whether the kernel lets a generic event name this PMU in `config`. Arm's PMUs allow that only since Linux 6.6.
bool takes_extended_type(const Pmu& core, const EventRoots& roots);

/// Whether nothing in the attribute keeps the event to its kind of core, so that it must be opened on each of its CPUs.
bool needs_own_cpus(const EventSpec& event);

/// Drops the parts, group by group, whose kind of core has none of `cpus`. An empty list means all CPUs.
void drop_unchosen_core_kinds(std::vector<EventSpec>& events, std::span<const int> cpus);

/// One for each name that was asked for on all cores, and that some kind of core does not have.
std::vector<std::string> missing_core_kinds_warnings(std::span<const EventSpec> events);

}  // namespace scorch::kernel
