#pragma once

#include "sources/ingest/count_samples.h"
#include "sources/ingest/heap_counter.h"
#include "sources/ingest/sample_sequencer.h"
#include "sources/ingest/timeline/wait_counter.h"

namespace scorch::ingest {

/// Counts records that come in time order, from a file or live. Used by one thread.
class OrderedCounter {
 public:
  /// All must outlive it. The sequencer may serve one counter after another.
  OrderedCounter(Workspace& workspace, const CountingPlan& plan, SampleSequencer& sequencer)
      : sequencer_(sequencer), counter_(workspace, plan) {
    if (plan.waits) waits_.emplace(workspace, plan, counter_);
    if (plan.heap) heap_.emplace(workspace, plan, counter_);
  }

  void add(const OrderedRecord& item) {
    sequencer_.add(item, [&](const ParsedSample& sample) {
      waits_ ? waits_->add_sample(sample, item.events) : counter_.add(sample, item.events);
      if (heap_) heap_->add_sample(sample);
      return true;
    });
    if (item.record.type() == records::RecordType::sample) return;
    if (waits_) waits_->add_record(item);
    if (heap_) heap_->add_record(item);
  }

  Result<CountedRecording> finish() && {
    CountedRecording counted{.tally = std::exchange(sequencer_.tally(), {})};
    if (waits_) SCORCH_TRY(std::move(*waits_).finish(counted.tally));
    if (heap_) std::move(*heap_).finish();
    counted.tally += counter_.tally();
    counted.counts.push_back(std::move(counter_).take());
    return counted;
  }

 private:
  SampleSequencer& sequencer_;
  SampleCounter counter_;
  std::optional<WaitCounter> waits_;
  std::optional<HeapCounter> heap_;
};

}  // namespace scorch::ingest
