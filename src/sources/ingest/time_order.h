#pragma once

#include <functional>

#include "sources/ingest/recording.h"

namespace scorch::ingest {

struct OrderedRecord {
  records::RecordView record;
  const records::EventTable& events;
  /// 0 where the record has none.
  Timestamp time = 0;
  /// For a sample whose user frames came in a later record.
  Words deferred_chain;
};

/// Hands over every record, until `visit` returns false: those with a time in its order, the others as they come.
Result<> read_in_time_order(Recording& recording, const std::function<bool(const OrderedRecord&)>& visit);

}  // namespace scorch::ingest
