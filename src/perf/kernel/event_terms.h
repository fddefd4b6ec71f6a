// What stands between an event's slashes, as in cpu/event=0xc0,umask=1,period=1000/.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "perf/kernel/event_spec.h"
#include "perf/kernel/pmu_catalog.h"

namespace scorch::kernel {

struct EventTerm {
  /// In lower case.
  std::string key;
  std::optional<std::string> value;
};

Result<std::vector<EventTerm>> parse_event_terms(std::string_view text);

/// Applies the terms that every event takes: name, period, freq and the config words. Any other is an error.
Result<> apply_common_terms(std::span<const EventTerm> terms, EventSpec& event);

/// Encodes terms that may also name the PMU's fields and aliases. A field that is given replaces the alias's value.
Result<EventSpec> encode_pmu_event(const Pmu& pmu, std::span<const EventTerm> terms);

}  // namespace scorch::kernel
