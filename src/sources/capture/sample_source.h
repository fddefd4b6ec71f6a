#pragma once

#include <vector>

#include "perf/kernel/event_clock.h"
#include "perf/records/record.h"

namespace scorch::capture {

/// Buffers that the kernel fills with records, such as a perf ring on each CPU. Only the drain calls it, from one
/// thread at a time.
class SampleSource {
 public:
  virtual ~SampleSource() = default;

  /// One of these becomes readable when the source should be drained soon. It is also drained at other times.
  virtual std::vector<int> descriptors() const = 0;
  /// Hands over all that was written before the call, in any order, without waiting. The records are in the ring
  /// layout (`ring_layout.h`), with the ids of opened events and times from `kernel::event_clock`.
  virtual void drain(records::RecordSink& sink) = 0;
};

}  // namespace scorch::capture
