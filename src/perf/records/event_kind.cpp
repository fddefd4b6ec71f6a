// How a recording says what its events measure.
#include "perf/records/event_kind.h"

#include <algorithm>
#include <array>
#include <ctime>

#include "perf/records/event.h"

namespace scorch::records {
namespace {

/// A kind is stored in the attribute's `sig_data`, as this prefix ("scorch" in ASCII) plus its index in `stored_kinds`.
/// That field has no meaning without `sigtrap`, readers pass over it, and no event term can set it.
constexpr uint64_t stored_kind_prefix = 0x7363'6f72'6368'0000;
/// Recordings hold these indexes, so new kinds go at the end.
constexpr std::array stored_kinds{EventKind::occurrences, EventKind::cpu_time, EventKind::blocked_time,
                                  EventKind::runnable_time, EventKind::allocated_bytes};

/// Nothing if there is none, or one that only a later version knows.
std::optional<EventKind> stored_kind(const perf_event_attr& attr) {
  const uint64_t index = attr.sig_data - stored_kind_prefix;
  if (attr.sigtrap != 0 || index >= stored_kinds.size()) return std::nullopt;
  return stored_kinds[index];
}

/// Recognises blocked time in recordings that store no kind. This is the only place where a name has a say, and there
/// only together with the attribute that its recorder always gave the event.
bool is_unmarked_blocked_time(const Event& event) {
  const perf_event_attr& attr = event.attr;
  if (attr.type != PERF_TYPE_SOFTWARE) return false;
  // `perf record --off-cpu` writes its samples as those of a BPF output event.
  if (attr.config == PERF_COUNT_SW_BPF_OUTPUT) return event.name == "offcpu-time";

  // Earlier versions of `scorch record --off-cpu` sampled every switch, on the monotonic clock, and gave each sample a
  // period of its own. They never recorded that field for a software event with a fixed period that a user asked for.
  const bool takes_every_switch =
      attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES && attr.freq == 0 && attr.sample_period == 1;
  const bool has_own_periods = (attr.sample_type & PERF_SAMPLE_PERIOD) != 0;
  const bool is_monotonic = attr.use_clockid != 0 && attr.clockid == CLOCK_MONOTONIC;
  return takes_every_switch && has_own_periods && is_monotonic && event.name == "off-cpu";
}

}  // namespace

EventKind counted_kind(const perf_event_attr& attr) {
  const bool is_clock = attr.config == PERF_COUNT_SW_CPU_CLOCK || attr.config == PERF_COUNT_SW_TASK_CLOCK;
  return attr.type == PERF_TYPE_SOFTWARE && is_clock ? EventKind::cpu_time : EventKind::occurrences;
}

bool follows_cpu_time(const Event& event) {
  return event.kind() == EventKind::cpu_time ||
         (event.attr.type == PERF_TYPE_HARDWARE && (event.attr.config & UINT32_MAX) == PERF_COUNT_HW_CPU_CYCLES);
}

EventKind Event::kind() const {
  if (const std::optional<EventKind> stored = stored_kind(attr)) return *stored;
  return is_unmarked_blocked_time(*this) ? EventKind::blocked_time : counted_kind(attr);
}

void Event::set_kind(EventKind stated) {
  if (stated == counted_kind(attr) && stated == kind()) return;
  const auto index = std::ranges::find(stored_kinds, stated) - stored_kinds.begin();
  attr.sig_data = stored_kind_prefix + static_cast<uint64_t>(index);
}

}  // namespace scorch::records
