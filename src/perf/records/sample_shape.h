// Samples of the common kind, which hold fixed fields and perhaps a call chain, need no parser.
#pragma once

#include <linux/perf_event.h>

#include "perf/records/record.h"

namespace scorch::records {

/// Positions count from the start of the record, and are 0 for a field that is absent.
struct SampleShape {
  /// With an empty chain. 0 for samples of other kinds, which no size matches.
  size_t least_size = 0;
  size_t id_position = 0;
  size_t ip_position = 0;
  /// Of the process's id and the thread's.
  size_t thread_position = 0;
  size_t time_position = 0;
  size_t period_position = 0;
  /// Of the chain's length.
  size_t chain_position = 0;
  bool operator==(const SampleShape&) const = default;

  static SampleShape of(const perf_event_attr& attr);

  /// Whether the sample's fields add up to its size. It takes one load.
  bool matches(RecordView sample) const {
    const size_t size = sample.size();
    if (least_size == 0 || size < least_size) return false;
    const uint64_t frames = chain_position == 0 ? 0 : load_unaligned<uint64_t>(sample.bytes().data() + chain_position);
    return size % 8 == 0 && frames == (size - least_size) / 8;
  }
};

}  // namespace scorch::records
