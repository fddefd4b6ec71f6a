#pragma once

#include <optional>
#include <string>

#include "perf/kernel/event_spec.h"
#include "perf/kernel/target.h"

namespace scorch::kernel {

/// The term `swfilt`, in `config2`: the kernel drops the samples of excluded levels, which IBS itself cannot.
inline constexpr uint64_t ibs_software_filter = 1;

/// Why the kernel finds an IBS event invalid, and the fix. Nothing for other events, or if no rule of IBS explains it.
std::optional<std::string> explain_ibs_rejection(const EventSpec& spec, const Placement& placement);

}  // namespace scorch::kernel
