// What events exist here, and which of them this user may open.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "perf/kernel/event_roots.h"

namespace scorch::kernel {

enum class EventAccess : uint8_t {
  allowed,
  /// Only without the kernel's share, as with `:u`.
  user_only,
  denied,
  /// The name is known, but this machine cannot count it.
  unsupported,
};

struct ListedEvent {
  /// What -e takes. For a `is_template`, its form.
  std::string name;
  std::string alias;
  /// "hardware", "software", "cache", "pmu", "vendor", "tracepoint" or "breakpoint".
  std::string kind;
  std::string description;
  std::string unit;
  bool is_template = false;
  /// It counts for the whole system only.
  bool is_uncore = false;
  EventAccess access = EventAccess::allowed;
};

struct EventListing {
  std::vector<ListedEvent> events;
  /// Why a kind of event is missing, and the fix.
  std::vector<std::string> notes;
};

/// `pattern` is a kind, a wildcard or part of a name; empty means all. Access is found by opening each event, but for
/// tracepoints and vendor names, where one stands for its kind or its PMU.
EventListing list_events(std::string_view pattern, const EventRoots& roots);

}  // namespace scorch::kernel
