// The events that have the same name and number on every machine.
#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace scorch::kernel {

struct GenericEvent {
  std::string name;
  /// Its other name, if any.
  std::string alias;
  /// PERF_TYPE_HARDWARE, PERF_TYPE_SOFTWARE or PERF_TYPE_HW_CACHE.
  uint32_t type = 0;
  uint64_t config = 0;
  std::string description;

  bool is_hardware() const { return type != PERF_TYPE_SOFTWARE; }
};

/// Hardware, software and cache events, in perf's order and spelling.
std::vector<GenericEvent> generic_events();

/// Takes any letter case, and perf's other spellings of cache events, such as "l1d-read-miss".
std::optional<GenericEvent> find_generic_event(std::string_view name);

/// The code in a name such as "r1a8".
std::optional<uint64_t> parse_raw_event(std::string_view name);

}  // namespace scorch::kernel
