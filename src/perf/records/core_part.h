// A hybrid processor has a PMU for each kind of core, so one event takes a recorded event, a part, on each.
#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace scorch::records {

/// What scorch notes in the attribute of a part, since its encoding may differ from one kind of core to the next.
struct CorePart {
  /// Its PMU's place in the recording's list of the kinds of core.
  uint8_t kind = 0;
  /// The place of the first part among the recording's events. Nothing if the user asked for this kind of core alone.
  std::optional<uint16_t> first;

  bool operator==(const CorePart&) const = default;
};

void store_core_part(CorePart part, perf_event_attr& attr);
std::optional<CorePart> stored_core_part(const perf_event_attr& attr);
std::optional<uint16_t> stored_first_part(const perf_event_attr& attr);

/// Whether it is a hardware or a cache event, whose numbers are the same on every processor.
bool is_generic_hardware(const perf_event_attr& attr);
/// The type of the PMU that the upper half of such an event's `config` names, or 0. The kernel calls it extended type.
uint32_t extended_type(const perf_event_attr& attr);
perf_event_attr without_extended_type(perf_event_attr attr);

/// How to ask for the same on every kind of core: "cycles:u" for "cpu_atom/cycles/u", and "cpu/event=1/" for
/// "cpu_atom/event=1/". A name that does not have this form, with this PMU, stays as it is.
std::string name_on_all_cores(std::string_view name, std::string_view pmu);

}  // namespace scorch::records
