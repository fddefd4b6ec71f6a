#include "sources/ingest/timeline/wait_events.h"

#include <algorithm>

#include "perf/records/wait.h"
#include "sources/ingest/timeline/foreign_waits.h"

namespace scorch::ingest {
namespace {

using records::EventKind;

constexpr std::array wait_kinds{EventKind::blocked_time, EventKind::runnable_time, EventKind::wall_time};

std::optional<EventId> recorded_event(const records::EventTable& events, EventKind kind) {
  const auto is_it = [&](const records::Event& event) { return event.kind() == kind && has_wait_notes(event); };
  const auto found = std::ranges::find_if(events.all(), is_it);
  return found == events.all().end() ? std::nullopt : std::optional(static_cast<EventId>(found - events.all().begin()));
}

}  // namespace

bool tells_of_waits(const records::EventTable& events) {
  return std::ranges::any_of(events.all(), records::has_wait_notes) || ForeignWaits::can_read(events);
}

std::vector<std::string_view> made_event_names(const records::EventTable& events) {
  std::vector<std::string_view> names;
  for (const EventKind kind : wait_kinds) {
    if (tells_of_waits(events) && !recorded_event(events, kind)) names.push_back(records::name_of_wait_event(kind));
  }
  return names;
}

Result<std::optional<WaitEvents>> WaitEvents::choose(const records::EventTable& events, const profile::Detail& wanted,
                                                     const profile::Filter& filter) {
  const profile::WaitDetail& detail = wanted.waits;
  if (!tells_of_waits(events)) {
    if (!detail.by_waker && !detail.path_end) return std::nullopt;
    return fail("{} needs the waits of threads, which this recording lacks. Record with --wall.",
                detail.by_waker ? "--wakers" : "--critical-path");
  }
  WaitEvents chosen;
  const auto is_named = [&](std::string_view name) {
    return std::ranges::any_of(filter.events, [&](const std::string& it) { return profile::names_event(it, name); });
  };
  const auto make = [&](EventKind kind, bool is_listed) {
    chosen.made.push_back({.name = std::string(records::name_of_wait_event(kind)),
                           .kind = kind,
                           .unit = profile::Unit::nanoseconds,
                           .precise = true,
                           .has_stacks = true,
                           .is_listed = is_listed});
    return static_cast<EventId>(events.size() + chosen.made.size() - 1);
  };
  const auto choose_one = [&](EventKind kind) -> std::optional<EventId> {
    const std::optional<EventId> recorded = recorded_event(events, kind);
    if (recorded) return filter.events.empty() || is_named(events[*recorded].name) ? recorded : std::nullopt;
    return is_named(records::name_of_wait_event(kind)) ? std::optional(make(kind, true)) : std::nullopt;
  };
  chosen.blocked = choose_one(EventKind::blocked_time);
  chosen.runnable = choose_one(EventKind::runnable_time);
  chosen.wall = choose_one(EventKind::wall_time);

  const bool shows_waits = filter.events.empty() || chosen.blocked || chosen.runnable;
  if (!chosen.wall && detail.with_wall && shows_waits) chosen.wall = make(EventKind::wall_time, false);
  if (chosen.wall && wanted.history && !detail.by_waker) {
    chosen.wakers = make(EventKind::blocked_time, false);
    chosen.made.back().name += profile::by_waker_suffix;
  }
  if (chosen.blocked || chosen.runnable || chosen.wall) return std::optional(std::move(chosen));
  if (!detail.by_waker && !detail.path_end) return std::nullopt;
  return fail_usage("{} goes with the events off-cpu, runnable and wall",
                    detail.by_waker ? "--wakers" : "--critical-path");
}

}  // namespace scorch::ingest
