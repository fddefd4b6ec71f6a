#pragma once

#include <optional>

#include "base/hash_map.h"
#include "sources/capture/transform.h"

namespace scorch::capture {

/// Pairs the sample that a thread leaves as it goes off the CPU with the record of its return.
///
/// A wait comes out when it ends, as that sample with the nanoseconds between the two as its period.
class BlockedTime final : public Transform {
 public:
  /// `attr` lays out the samples of `event`, both those that go in and those that come out.
  BlockedTime(EventId event, const perf_event_attr& attr) : event_(event), attr_(attr) {}

  void add_sample(EventId event, const records::Sample& sample, SampleSink& next) override;
  bool take_record(EventId event, records::RecordView record, SampleSink& next) override;
  /// Reports the waits that are still going on, as far as `now`. They then go on from there.
  void flush(Timestamp now, SampleSink& next) override;

 private:
  struct Wait {
    ByteBuffer sample;
    /// Nothing while the thread runs.
    std::optional<Timestamp> since;
  };

  void take_switch(records::RecordView record, SampleSink& next);
  void note_exit(Pid tid, Timestamp time);
  void report(const Wait& wait, Timestamp until, SampleSink& next) const;

  EventId event_;
  perf_event_attr attr_;
  HashMap<Pid, Wait> waits_;
  /// When threads exited lately. A thread's last switch comes after its exit, and must not count as a wait.
  HashMap<Pid, Timestamp> exited_;
  Timestamp pruned_at_ = 0;
};

}  // namespace scorch::capture
