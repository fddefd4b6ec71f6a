// The events of a recording, and which one a record belongs to.
#pragma once

#include <linux/perf_event.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/ids.h"
#include "records/record.h"

namespace scorch::records {

struct Event {
  /// In this machine's byte order. Fields that the file's attribute lacks are zero.
  perf_event_attr attr{};
  /// As `perf report` spells it.
  std::string name;
  /// The ids of the descriptors that were opened for it.
  std::vector<uint64_t> ids;

  /// Whether a period of this event is nanoseconds.
  bool counts_time() const;
};

/// Immutable once built, so threads share it freely. Copies are cheap.
class EventTable {
 public:
  EventTable() = default;
  explicit EventTable(std::vector<Event> events);

  size_t size() const;
  const std::vector<Event>& all() const;
  const Event& operator[](EventId id) const;

  /// The event of a sample or of another kernel record; nothing if its id is unknown or it is too short to hold one.
  std::optional<EventId> owner_of(RecordView record) const;
  std::optional<EventId> owner_of_id(uint64_t id) const;

  /// The time of any kernel record; nothing if this recording's records carry none.
  std::optional<Timestamp> time_of(RecordView record) const;

 private:
  struct Index;
  std::shared_ptr<const Index> index_;
};

}  // namespace scorch::records
