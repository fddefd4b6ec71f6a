#pragma once

#include "perf/file/event_catalog.h"
#include "perf/file/header.h"
#include "perf/records/record.h"

namespace scorch::perfdata {

/// Takes the records that only simpleperf writes into a recording's header.
class SimpleperfRecords {
 public:
  static bool handles(records::RecordView record);
  /// False if the record is damaged.
  Result<bool> add(records::RecordView record, Features& features, EventCatalog& events);

 private:
  /// The parts so far of a record that was too large for a header's 16 bits of size.
  ByteBuffer parts_;
};

/// Whether this is a TRACING_DATA record of an old simpleperf, which counts the formats in the record's size. perf puts
/// them after the record.
bool holds_its_tracing_data(records::RecordView record);

}  // namespace scorch::perfdata
