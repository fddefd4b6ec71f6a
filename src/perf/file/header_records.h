// The header as records: all of it in a pipe, and in a file what must be known even if it is never finished.
#pragma once

#include "base/result.h"
#include "perf/file/header.h"

namespace scorch::perfdata {

Result<> append_attr_records(const records::EventTable& events, ByteBuffer& out);
void append_event_name_records(const records::EventTable& events, ByteBuffer& out);
/// Appends nothing for a section that is too large for a record, or that perf 6.1 would refuse in one.
void append_feature_record(Feature feature, Bytes section, ByteBuffer& out);
void append_tracing_data_record(Bytes tracing_data, ByteBuffer& out);

}  // namespace scorch::perfdata
