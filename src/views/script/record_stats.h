#pragma once

#include <map>
#include <utility>

#include "base/hash_map.h"
#include "base/output.h"
#include "perf/file/reader.h"

namespace scorch::script {

/// `report --stats`: records by type and samples by event, counted as perf counts them.
class RecordStats {
 public:
  void add(records::RecordView record, const records::EventTable& events);

  /// `reader` is the one that the records came from.
  void write_text(Output& output, const perfdata::Reader& reader) const;
  void write_json(Output& output, const perfdata::Reader& reader) const;

 private:
  struct EventCounts {
    uint64_t samples = 0;
    uint64_t lost_samples = 0;
  };
  void add_group_sample(records::RecordView record, const perf_event_attr& attr, const records::EventTable& events);
  EventCounts counts_of(size_t event) const;
  uint64_t total() const;

  std::map<records::RecordType, uint64_t> by_type_;
  IdVector<EventId, EventCounts> by_event_;
  /// By counter id and, for inherited events, thread.
  HashMap<std::pair<uint64_t, Pid>, uint64_t> last_values_;
};

}  // namespace scorch::script
