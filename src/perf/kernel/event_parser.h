// perf's event syntax, for every command. docs/events.md is the reference.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/module.h"
#include "base/result.h"
#include "perf/kernel/event_roots.h"
#include "perf/kernel/event_spec.h"

namespace scorch::kernel {

/// Parses the value of one `-e`, such as "cycles:u,{cs,faults}". None of the events is opened.
///
/// One name may give several events: a wildcard, or a name that several PMUs have. A group's members are adjacent in
/// the result, and top-down metrics get `slots` as their leader. Malformed text is an error of usage; a name that this
/// machine lacks is an ordinary one.
Result<std::vector<EventSpec>> parse_events(std::string_view list, const EventRoots& roots = system_event_roots());

/// The same for several uses of `-e`. Collect their values whole: commas also occur inside an event. `filters`
/// has the --filter of each list, for as many as have any.
Result<std::vector<EventSpec>> parse_events(std::span<const std::string> lists,
                                            const EventRoots& roots = system_event_roots(),
                                            std::span<const std::string> filters = {});

/// For --all-user and --all-kernel: the event counts only at `level`, unless it has a modifier for that. Its name
/// stays. `CpuLevel::unknown` changes nothing.
void keep_to_level(EventSpec& event, CpuLevel level);

}  // namespace scorch::kernel
