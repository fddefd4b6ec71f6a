#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace scorch::kernel {

class Probe;

/// No core PMU that scorch knows has fewer.
inline constexpr size_t counters_of_any_pmu = 4;

inline constexpr std::string_view elapsed_time_name = "duration_time";

/// An event as the user named it, ready to open.
struct EventSpec {
  /// As perf would show it, modifiers included.
  std::string name;
  /// Type, configuration, exclusions and precision; a period or frequency only where a term gave one.
  perf_event_attr attr{};
  /// The sysfs name of its PMU, or empty for a generic event.
  std::string pmu;
  /// For a tracepoint that was named: "system:name", whatever `name` says.
  std::string tracepoint;
  /// The only CPUs that it opens on, as for uncore and hybrid PMUs; empty means any.
  std::vector<int> cpus;
  /// Its PMU belongs to no CPU core, so it counts for the whole system or not at all.
  bool is_uncore = false;
  /// On a hybrid processor: the kind of core that it counts on, as a place in `PmuCatalog::cores`.
  std::optional<uint8_t> core_kind;
  /// What the user wrote, if that named no kind of core and this event stands for it on one. See core_kinds.h.
  std::string common_name;
  /// It has a `common_name`, but some kind of core has no such event.
  bool misses_core_kinds = false;
  /// One of Intel's top-down metrics, which count only in a group that `slots` leads.
  bool is_topdown_metric = false;
  double scale = 1;
  std::string unit;
  /// It joins the group of the event before it. The first of a group, its leader, has this unset.
  bool follows_leader = false;
  /// `:u`, `:k` or `:h` was given, so falling back to user level would change what was asked for.
  bool levels_given = false;
  /// `:G` or `:H` was given, or leaving out guests has been tried.
  bool guests_settled = false;
  /// `:P`: try each precision from the highest down.
  bool highest_precision = false;
  /// `:S`: samples of the leader read the whole group.
  bool samples_read_group = false;
  /// `:W`: if the group does not open as a whole, its members may count apart.
  bool weak_group = false;
  /// Events of several PMUs have its name, as the instances of an uncore PMU do. Their counts add up.
  bool one_of_several = false;
  /// Its value is a level, such as bytes in use, and not a running total.
  bool is_snapshot = false;
  /// `duration_time`: it opens as an event that counts nothing, and `stat` fills in the time.
  bool is_elapsed_time = false;
  /// The value of the term `call-graph`, which is for whoever samples it to check.
  std::string call_graph;
  /// For a tracepoint: the condition on its fields, in the kernel's syntax.
  std::string filter;
  /// Set for a uprobe, which lasts as long as any copy of this does.
  std::shared_ptr<const Probe> probe;
};

/// Whether a PMU counts it, so that it may have to take turns with other events.
inline bool is_hardware(const perf_event_attr& attr) {
  return attr.type != PERF_TYPE_SOFTWARE && attr.type != PERF_TYPE_TRACEPOINT && attr.type != PERF_TYPE_BREAKPOINT;
}

/// False for the events that can only be counted.
inline bool can_sample(const EventSpec& event) {
  return !event.is_uncore && !event.is_topdown_metric && !event.is_elapsed_time;
}

}  // namespace scorch::kernel
