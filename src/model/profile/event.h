#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"
#include "perf/records/event_kind.h"

namespace scorch::profile {

using records::EventKind;
using records::Unit;

struct Weight {
  uint64_t samples = 0;
  /// The sum of the samples' periods, in the event's unit.
  uint64_t period = 0;

  Weight& operator+=(const Weight& other) {
    samples += other.samples;
    period += other.period;
    return *this;
  }
  bool operator==(const Weight&) const = default;
};

/// How an event was sampled.
struct Sampling {
  /// Samples a second of CPU time; 0 where the period is fixed.
  uint64_t frequency = 0;
  /// In the event's unit; 0 where a frequency is given.
  uint64_t period = 0;
  bool counts_cycles = false;
  /// New threads got counters of their own.
  bool is_inherited = false;
  bool excludes_user = false;
  bool excludes_kernel = false;
  bool frame_pointer_stacks = false;
};

/// What was recorded of an event on one kind of core.
struct EventPart {
  /// As the recording has it: "cpu_atom/cycles/".
  std::string name;
  std::string pmu;
  /// Its place among the recording's events.
  uint32_t position = 0;
  /// Before any filter by key.
  Weight total;
};

struct Event {
  /// For people to read and to choose the event by. Users can set it with `name=`, so nothing else may depend on it.
  std::string name;
  EventKind kind = EventKind::occurrences;
  Unit unit = Unit::events;
  /// What it counts, for matching it in another profile: "cycles:u", whatever the user called it. Empty where the
  /// event's encoding differs from machine to machine, and so the name is all there is to go by.
  std::string standard_name;
  /// For one of those: its PMU and its configuration, such as "cpu/0x3c,0x0,0x0/u". On equal processors, this tells.
  std::string encoding;
  /// Set for a derived event: one that was read out of the samples of this recorded event. See derived_events.h.
  std::optional<EventId> derived_from;
  /// The most samples that came from one recorded sample. They are not independent, so they make for more noise.
  uint32_t largest_cluster = 1;
  /// Whether the hardware was asked for latencies. Then a sample without one, such as a hit under IBS, cost nothing.
  bool is_timed = false;
  /// Whether its samples stop at the instruction that caused them, without skid.
  bool precise = false;
  bool has_stacks = false;
  /// False for `wall` where only a view's own summary asked for it. Reports then give it no table.
  bool is_listed = true;
  /// The place of its group's leader among the recording's events, if it is in a group.
  std::optional<uint32_t> group;
  /// It was recorded only for the metrics. Views then show those in its place.
  bool serves_metrics = false;
  /// The sum over its entries.
  Weight total;
  /// The sum over the samples that a filter hid, which shares still count.
  Weight filtered_out;
  /// Samples whose stack could not be followed to its root.
  uint64_t truncated_samples = 0;
  /// Only a recording tells this, and not a server.
  std::optional<Sampling> sampling;
  /// On a hybrid processor: the recorded events of which this one is the sum. See core_kinds.h.
  std::vector<EventPart> parts;

  /// Whether views that are not asked for an event by name show this one.
  bool is_shown() const { return total.samples > 0 && is_listed && !serves_metrics; }
};

/// "events", "nanoseconds", "bytes" or "cycles"
constexpr std::string_view name_of(Unit unit) {
  switch (unit) {
    case Unit::nanoseconds:
      return "nanoseconds";
    case Unit::bytes:
      return "bytes";
    case Unit::cycles:
      return "cycles";
    case Unit::events:
      break;
  }
  return "events";
}

}  // namespace scorch::profile
