#include "sources/ingest/tally.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "perf/records/sideband.h"

namespace scorch::ingest {

void Tally::note(records::RecordView record, const records::EventTable& events) {
  if (record.type() == records::RecordType::throttle) {
    ++throttles;
  } else if (records::is_thinning_mark(record)) {
    is_thinned = true;
  } else if (record.type() == records::RecordType::exit) {
    ++ended_threads;
  } else if (record.type() == records::RecordType::lost) {
    lost_in_rings += records::parse_lost(record).value_or(0);
  } else if (record.type() == records::RecordType::lost_samples &&
             (record.misc() & records::dropped_by_a_filter) == 0) {
    const bool synthesized = events.time_of(record).value_or(0) == 0;
    const uint64_t lost = records::parse_lost(record).value_or(0);
    (synthesized ? lost_by_counters : lost_in_hardware) += lost;
    if (const std::optional<EventId> owner = events.owner_of(record)) {
      (synthesized ? events_lost_by_counters : events_lost_in_hardware)[*owner] += lost;
    }
  }
}

Tally& Tally::operator+=(const Tally& other) {
  lost_in_rings += other.lost_in_rings;
  lost_by_counters += other.lost_by_counters;
  lost_in_hardware += other.lost_in_hardware;
  for (const auto& [event, lost] : other.events_lost_by_counters) {
    events_lost_by_counters[event] += lost;
  }
  for (const auto& [event, lost] : other.events_lost_in_hardware) {
    events_lost_in_hardware[event] += lost;
  }
  throttles += other.throttles;
  is_thinned |= other.is_thinned;
  ended_threads += other.ended_threads;
  malformed_records += other.malformed_records;
  samples_of_no_event += other.samples_of_no_event;
  undecoded_ibs.too_short += other.undecoded_ibs.too_short;
  undecoded_ibs.not_valid += other.undecoded_ibs.not_valid;
  ibs_ops_with_skid += other.ibs_ops_with_skid;
  for (const auto& [key, samples] : other.raw_sizes) {
    raw_sizes[key] += samples;
  }
  return *this;
}

void Tally::add_to(profile::Health& health) const {
  health.lost_samples += std::max(lost_in_rings, lost_by_counters) + lost_in_hardware;
  health.lost_by_event.insert(health.lost_by_event.end(), events_lost_by_counters.begin(),
                              events_lost_by_counters.end());
  health.lost_by_event.insert(health.lost_by_event.end(), events_lost_in_hardware.begin(),
                              events_lost_in_hardware.end());
  health.wait_notes = wait_notes;
  health.throttles += throttles;
  health.is_thinned |= is_thinned;
  health.ended_threads = health.ended_threads.value_or(0) + ended_threads;
  health.may_lack_samples |= malformed_records > 0 || samples_of_no_event > 0;
  if (malformed_records > 0) {
    health.warnings.push_back(fmt::format("{} damaged record(s) were too short for their contents, and were skipped.",
                                          with_separators(malformed_records)));
  }
  if (samples_of_no_event > 0) {
    health.warnings.push_back(fmt::format("{} sample(s) belong to no event that the file lists, and were skipped.",
                                          with_separators(samples_of_no_event)));
  }
}

}  // namespace scorch::ingest
