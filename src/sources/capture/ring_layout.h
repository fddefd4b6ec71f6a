// In the rings every event has the same leading fields and the same trailer, so that a record's owner and time are at
// fixed places. What the sink gets is rewritten to be smaller.
#pragma once

#include <linux/perf_event.h>

#include "base/ids.h"
#include "perf/records/record.h"

namespace scorch::capture {

inline constexpr uint64_t ring_fields =
    PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;

inline constexpr size_t ring_trailer_size = 32;

/// A sample starts with id, ip, thread and time. Any other record ends with thread, time, CPU and id.
inline uint64_t ring_record_id(records::RecordView record) {
  const bool is_sample = record.type() == records::RecordType::sample;
  return load_unaligned<uint64_t>(record.bytes().data() + (is_sample ? 8 : record.size() - 8));
}

inline Pid ring_record_tid(records::RecordView record) {
  const bool is_sample = record.type() == records::RecordType::sample;
  return load_unaligned<Pid>(record.bytes().data() + (is_sample ? 28 : record.size() - 28));
}

inline Pid ring_record_pid(records::RecordView record) {
  const bool is_sample = record.type() == records::RecordType::sample;
  return load_unaligned<Pid>(record.bytes().data() + (is_sample ? 24 : record.size() - ring_trailer_size));
}

/// Of any record but a sample.
inline uint32_t ring_record_cpu(records::RecordView record) {
  return load_unaligned<uint32_t>(record.bytes().data() + record.size() - 16);
}

inline size_t ring_time_offset(records::RecordView record) {
  return record.type() == records::RecordType::sample ? 32 : record.size() - 24;
}

inline Timestamp ring_record_time(records::RecordView record) {
  return load_unaligned<Timestamp>(record.bytes().data() + ring_time_offset(record));
}

/// A copy of a LOST record, which has its id as the first field and again at its end.
inline ByteBuffer lost_record_with_id(records::RecordView record, uint64_t id) {
  ByteBuffer copy(record.bytes().begin(), record.bytes().end());
  ByteWriter(copy).patch(records::RecordView::header_size, id);
  ByteWriter(copy).patch(copy.size() - sizeof id, id);
  return copy;
}

}  // namespace scorch::capture
