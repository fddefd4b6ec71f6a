#pragma once

#include "sources/ingest/timeline/foreign_waits.h"
#include "sources/ingest/timeline/timeline_builder.h"

namespace scorch::ingest {

/// Stands before a `SampleCounter` for a plan that has `waits`. It keeps back the samples of waits, and at the end
/// counts what follows from the whole timeline. It takes all records in time order, after the machine has.
class WaitCounter {
 public:
  /// All must outlive it.
  WaitCounter(Workspace& workspace, const CountingPlan& plan, SampleCounter& counter);

  void add_record(const OrderedRecord& item);
  void add_sample(const ParsedSample& sample, const records::EventTable& events);
  /// Notes what the result lacks in `tally`.
  Result<> finish(Tally& tally) &&;

 private:
  /// Ticks say where threads run.
  enum class Role : uint8_t { none, ticks, blocked_time, runnable_time };

  Workspace& workspace_;
  const CountingPlan& plan_;
  SampleCounter& counter_;
  TimelineBuilder builder_;
  std::optional<ForeignWaits> foreign_;
  IdVector<EventId, Role> roles_;
  uint64_t damaged_notes_ = 0;
};

}  // namespace scorch::ingest
