#pragma once

#include "code/unwind/call_chain.h"
#include "perf/records/sample.h"
#include "perf/records/wait.h"
#include "sources/ingest/tally.h"

namespace scorch::ingest {

/// A sample and the event that it counts for. One object serves a whole loop over records.
struct ParsedSample {
  /// For a group that is read as one, `event` and `period` are a member's, while `attr` stays the leader's.
  EventId event{};
  uint64_t period = 0;
  const perf_event_attr* attr = nullptr;
  records::Sample fields;
  /// The user part of a deferred call chain.
  Words deferred_chain;

  /// False, and counted, if the record cannot be used.
  [[gnu::always_inline]] bool parse(records::RecordView record, const records::EventTable& events, Tally& tally) {
    // g++ passes the optional through memory, at a third of the cost of counting a sample.
    if (events.size() == 1) {
      event = EventId{};
    } else if (const std::optional<EventId> owner = events.owner_of(record)) {
      event = *owner;
    } else {
      ++tally.samples_of_no_event;
      return false;
    }
    if (const perf_event_attr* owner_attr = &events[event].attr; owner_attr != attr) {
      attr = owner_attr;
      fields = {};
    }
    if (!records::parse_sample(*attr, record, fields)) [[unlikely]] {
      ++tally.malformed_records;
      return false;
    }
    period = fields.period;
    return true;
  }

  /// For a wait: the sample that its waker would have had. It points into the same memory.
  ParsedSample of_waker(const records::Waker& waker) const {
    ParsedSample sample = *this;
    sample.fields = {.level = CpuLevel::user,
                     .pid = waker.pid,
                     .tid = waker.tid,
                     .time = fields.time,
                     .cpu = fields.cpu,
                     .callchain = waker.chain};
    unwind::place_at_first_frame(sample.fields);
    return sample;
  }

  /// The moment whose mappings and names apply. Without a time, that is after all records read so far.
  Timestamp moment() const { return (attr->sample_type & PERF_SAMPLE_TIME) != 0 ? fields.time : UINT64_MAX - 1; }
};

}  // namespace scorch::ingest
