// When several events listen for KSYMBOL, BPF_EVENT or TEXT_POKE records, older kernels add each listener's trailer to
// the size in the next one's header. The record and its trailer are written as usual, and after them come whatever
// bytes the ring held before. So in these records the trailer must be found from the front.
#pragma once

#include "perf/records/record.h"

namespace scorch::records {

inline bool may_have_stale_end(RecordType type) {
  return type == RecordType::ksymbol || type == RecordType::bpf_event || type == RecordType::text_poke;
}

/// Where the record's trailer of `trailer_size` bytes ends. That is the record's size unless it has a stale end.
size_t written_size(RecordView record, size_t trailer_size);

}  // namespace scorch::records
