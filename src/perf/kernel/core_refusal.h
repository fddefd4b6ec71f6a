#pragma once

#include <optional>
#include <string>

#include "perf/kernel/event_spec.h"

namespace scorch::kernel {

/// Why a core's PMU finds an event invalid, and the fix. Nothing if no rule of a particular processor explains it.
std::optional<std::string> explain_core_rejection(const EventSpec& spec, int code);

}  // namespace scorch::kernel
