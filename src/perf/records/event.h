// The events of a recording, and which one a record belongs to.
#pragma once

#include <linux/perf_event.h>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/ids.h"
#include "perf/records/event_kind.h"
#include "perf/records/record.h"

namespace scorch::records {

struct Event {
  /// In this machine's byte order. Fields that the file's attribute lacks are zero.
  perf_event_attr attr{};
  /// As `perf report` spells it.
  std::string name;
  /// The ids of the descriptors that were opened for it.
  std::vector<uint64_t> ids;

  EventKind kind() const;
  /// Stores the kind in `attr`, where `kind()` would not find it otherwise. It so reaches every file and pipe that the
  /// event is written to. Set `name` first. `stated` is a kind that recordings can hold.
  void set_kind(EventKind stated);
};

/// What the kernel counts for this attribute.
EventKind counted_kind(const perf_event_attr& attr);

/// Whether the event happens all the time while a thread runs.
bool follows_cpu_time(const Event& event);

/// The name that perf gives an event of which it knows only the attribute, such as "cycles:u".
std::string default_event_name(const perf_event_attr& attr);

/// Immutable once built, so threads share it freely. Copies are cheap.
class EventTable {
 public:
  EventTable() = default;
  explicit EventTable(std::vector<Event> events);

  size_t size() const { return events_.size(); }
  const std::vector<Event>& all() const;
  const Event& operator[](EventId id) const { return events_[raw(id)]; }

  /// The event of a sample or of another kernel record; nothing if its id is unknown or it is too short to hold one.
  /// The first event owns id 0, which perf gives to records that it makes up, and all records that carry no id.
  std::optional<EventId> owner_of(RecordView record) const {
    if (events_.size() == 1) return EventId{};
    return owner_among_several(record);
  }
  std::optional<EventId> owner_of_id(uint64_t id) const;
  /// Where the id lies in a record.
  std::optional<size_t> id_position(RecordView record) const;
  bool samples_carry_ids() const;

  /// The time of any kernel record or command line; nothing if this recording's records carry none, or if no clock
  /// could show it.
  std::optional<Timestamp> time_of(RecordView record) const;

 private:
  struct Index;
  std::optional<EventId> owner_among_several(RecordView record) const;

  std::shared_ptr<const Index> index_;
  std::span<const Event> events_;
};

}  // namespace scorch::records
