#pragma once

#include <string_view>

#include "base/result.h"
#include "perf/kernel/event_spec.h"

namespace scorch::kernel {

/// Parses "mem:ADDRESS[/LENGTH][:ACCESS]".
Result<EventSpec> parse_breakpoint(std::string_view text);

}  // namespace scorch::kernel
