// The steps between the stack assembler and the sink. All calls come in time order, from one thread.
#pragma once

#include <memory>
#include <vector>

#include "perf/records/sample.h"
#include "sources/capture/stats.h"

namespace scorch::capture {

/// Takes samples that have their whole stacks and the fields of their delivered event.
class SampleSink {
 public:
  virtual ~SampleSink() = default;
  /// The memory that `sample` points to is valid during the call only.
  virtual void add_sample(EventId event, const records::Sample& sample) = 0;
};

/// Turns samples into other samples, as `WaitTransform` turns a thread's switches into waits. `next` is the step
/// after it.
class Transform {
 public:
  virtual ~Transform() = default;

  /// Sees every sample, and must pass on those that it has no use for.
  virtual void add_sample(EventId event, const records::Sample& sample, SampleSink& next) = 0;
  /// Sees the other records, in the ring layout. True uses the record up, so that it is not recorded. `event` is one
  /// past the last delivered event for mappings, names, forks and exits.
  virtual bool take_record(EventId event, records::RecordView record, SampleSink& next) = 0;
  /// Passes on what it holds, as far as `now`: a file is about to end. More may follow, for the next file.
  virtual void flush(Timestamp now, SampleSink& next) = 0;
  /// The same when nothing more follows.
  virtual void finish(Timestamp end, SampleSink& next) { flush(end, next); }
  /// Writes what it has counted so far.
  virtual void add_to(CaptureStats& /*stats*/) const {}
};

using Transforms = std::vector<std::unique_ptr<Transform>>;

/// Runs transforms one after the other, and then `sink`.
class TransformChain {
 public:
  TransformChain(Transforms transforms, SampleSink& sink);

  void add_sample(EventId event, const records::Sample& sample) { first_->add_sample(event, sample); }
  /// True if a transform used the record up. Those after it then do not see it.
  bool take_record(EventId event, records::RecordView record);
  void flush(Timestamp now);
  void finish(Timestamp end);
  void add_to(CaptureStats& stats) const;

 private:
  struct Stage final : SampleSink {
    void add_sample(EventId event, const records::Sample& sample) override {
      transform->add_sample(event, sample, *next);
    }

    std::unique_ptr<Transform> transform;
    SampleSink* next = nullptr;
  };

  /// Never resized, since each points to the next.
  std::vector<Stage> stages_;
  SampleSink* first_;
};

}  // namespace scorch::capture
