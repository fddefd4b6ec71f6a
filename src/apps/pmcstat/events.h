// pmcstat's `name[,qualifier...]`, on top of the event parser of every other command.
#pragma once

#include "perf/kernel/event_parser.h"

namespace scorch::pmcstat {

/// `spec` without its qualifiers.
std::string event_name(std::string_view spec);

/// One event for each PMU that has it, all with the name that the user gave.
Result<std::vector<kernel::EventSpec>> resolve_event(std::string_view spec, bool samples,
                                                     const kernel::EventRoots& roots = kernel::system_event_roots());

}  // namespace scorch::pmcstat
