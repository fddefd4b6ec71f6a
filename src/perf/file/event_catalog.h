#pragma once

#include <string>
#include <vector>

#include "base/hash_map.h"
#include "base/result.h"
#include "perf/records/event.h"

namespace scorch::perfdata {

/// Collects a recording's events and their names, which arrive piecemeal. Going past `limits` is an error.
class EventCatalog {
 public:
  size_t size() const { return events_.size(); }
  Result<> add(const perf_event_attr& attr, std::vector<uint64_t> ids);
  /// For an event that has been added.
  Result<> add_id(size_t position, uint64_t id);

  /// Names from EVENT_DESC and EVENT_UPDATE. In old pipes they come before their events.
  void name_by_position(size_t position, std::string_view name);
  void name_by_id(uint64_t id, std::string_view name);
  /// For events that get no other name: from EVENT_TYPE, and from tracepoint formats.
  void name_by_config(uint64_t config, std::string_view name);
  /// As simpleperf names events. It adds ":u" or ":k" for one that leaves out the other level.
  void name_by_type(uint32_t type, uint64_t config, std::string_view name);
  void name_tracepoints(Bytes tracing_data);

  /// Built anew only after a change.
  const records::EventTable& table();
  /// Differs after each change.
  uint64_t revision() const { return revision_; }
  /// Fails once changes between samples have cost more than any real recording's do.
  Result<> check_effort() const;

 private:
  std::string name_of(const records::Event& event, size_t events_with_config) const;

  std::vector<records::Event> events_;
  HashMap<uint64_t, size_t> positions_by_id_;
  HashMap<uint64_t, std::string> names_by_config_;
  HashMap<uint64_t, std::string> early_names_by_id_;
  HashMap<size_t, std::string> early_names_by_position_;
  size_t id_count_ = 0;
  uint64_t revision_ = 0;

  records::EventTable table_;
  uint64_t table_revision_ = 0;
  uint64_t effort_ = 0;
};

/// Whether these are the events of `perf stat record`, which are counted and never sampled.
bool are_only_counted(const records::EventTable& events);

}  // namespace scorch::perfdata
