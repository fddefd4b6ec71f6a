#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "perf/kernel/event_roots.h"
#include "perf/kernel/event_syntax.h"
#include "perf/kernel/event_terms.h"
#include "perf/kernel/pmu_catalog.h"

namespace scorch::kernel {

/// Looks up one event's name: generic names first, then sysfs, tracefs and libpfm4, each only if it is needed.
class EventResolver {
 public:
  using Events = std::vector<EventSpec>;

  explicit EventResolver(EventRoots roots) : roots_(std::move(roots)) {}

  /// At least one event, named and with its terms applied, but not its modifiers.
  Result<Events> resolve(const EventText& text);

 private:
  using Terms = std::span<const EventTerm>;

  // Each gives no events for a name that is not of its kind.
  Result<Events> look_up(const EventText& text, Terms terms);
  Result<Events> generic_or_raw(const EventText& text, Terms terms);
  Result<Events> pmu_with_terms(const EventText& text, Terms terms);
  Result<Events> pmu_alias(const EventText& text, Terms terms);
  Result<Events> tracepoints(const EventText& text, Terms terms);
  Result<Events> vendor_name(const EventText& text, Terms terms);
  Failure unknown(const EventText& text);

  bool is_topdown(const EventSpec& event);
  void fit_to_core_kinds(const EventText& text, Events& events);

  const PmuCatalog& catalog();

  EventRoots roots_;
  std::optional<PmuCatalog> catalog_;
  std::optional<bool> takes_extended_type_;
};

}  // namespace scorch::kernel
