#pragma once

#include "sources/ingest/sample_counter.h"
#include "sources/ingest/timeline/timeline.h"

namespace scorch::ingest {

/// Gathers a timeline from records that come about in time order. Used by one thread.
class TimelineBuilder {
 public:
  /// Stacks go into the tables of `counter`, which must outlive this.
  TimelineBuilder(SampleCounter& counter, process::Machine& machine) : counter_(counter), machine_(machine) {}

  /// Any record but a sample.
  void add_record(records::RecordView record, Timestamp time);
  /// False if the sample's note is damaged.
  bool add_wait(const ParsedSample& sample, bool is_blocked);
  /// A sample of a clock or of cycles.
  void add_tick(const ParsedSample& sample);

  /// `has_ticks` says that a thread which runs for long would have had some.
  Timeline finish(bool has_ticks) &&;

 private:
  LifeId life_of(Pid pid, Pid tid);
  PlaceId intern(const Place& place);
  void add_waker(const ParsedSample& sample, const records::Waker& waker, Span& span);
  void finish_life(Life& life, Timestamp earliest);

  SampleCounter& counter_;
  process::Machine& machine_;
  Timeline timeline_;
  HashMap<Pid, LifeId> current_lives_;
  HashMap<Place, PlaceId> place_ids_;
  Timestamp first_time_ = UINT64_MAX;
};

}  // namespace scorch::ingest
