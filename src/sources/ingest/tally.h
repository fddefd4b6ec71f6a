#pragma once

#include <map>
#include <utility>

#include "model/profile/profile.h"
#include "perf/records/event.h"
#include "sources/ingest/ibs_events.h"

namespace scorch::ingest {

/// Counts what the kernel lost and what could not be read, each kind apart.
struct Tally {
  uint64_t lost_in_rings = 0;
  /// The same losses again, as the recorder read them from the counters at the end.
  uint64_t lost_by_counters = 0;
  /// Dropped by the sampling hardware.
  uint64_t lost_in_hardware = 0;
  /// Those two again, by event. A ring's own count names no event, since events share their rings.
  std::map<EventId, uint64_t> events_lost_by_counters;
  std::map<EventId, uint64_t> events_lost_in_hardware;
  uint64_t throttles = 0;
  bool is_thinned = false;
  uint64_t ended_threads = 0;
  uint64_t malformed_records = 0;
  uint64_t samples_of_no_event = 0;
  /// Samples by their event and the size of their raw data, tracepoints aside. Which sizes are too short is known only
  /// at the end, since a pipe names its PMUs while workers already count.
  std::map<std::pair<EventId, size_t>, uint64_t> raw_sizes;
  /// Only a read of memory accesses decodes IBS samples, and so counts these.
  UndecodedIbs undecoded_ibs;
  uint64_t ibs_ops_with_skid = 0;

  /// See `Health::wait_notes`.
  std::vector<std::string> wait_notes;

  /// Takes any record but a sample.
  void note(records::RecordView record, const records::EventTable& events);
  Tally& operator+=(const Tally& other);
  void add_to(profile::Health& health) const;
};

}  // namespace scorch::ingest
