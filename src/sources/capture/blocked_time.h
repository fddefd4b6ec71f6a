#pragma once

#include <functional>

#include "base/hash_map.h"
#include "perf/records/sample.h"

namespace scorch::capture {

/// Pairs the sample that a thread leaves as it goes off the CPU with the record of its return. Calls come in time
/// order, from one thread.
///
/// A wait comes out when it ends, as that sample with the nanoseconds between the two as its period.
class BlockedTime {
 public:
  using OnWait = std::function<void(const records::Sample&)>;

  /// `attr` lays out the samples that go in and come out.
  BlockedTime(const perf_event_attr& attr, OnWait on_wait) : attr_(attr), on_wait_(std::move(on_wait)) {}

  void switching_out(const records::Sample& sample);
  /// The thread whose sample just came could have gone on running, so it is not blocked.
  void preempted(Pid tid);
  void switched_in(Pid tid, Timestamp time);

  void started(Pid tid) { exited_.erase(tid); }
  void exited(Pid tid, Timestamp time);

  /// Reports the waits that are still going on, as far as `time`. They then go on from there.
  void cut_at(Timestamp time);

 private:
  struct Wait {
    ByteBuffer sample;
    /// Nothing while the thread runs.
    std::optional<Timestamp> since;
  };

  void report(const Wait& wait, Timestamp until);

  perf_event_attr attr_;
  OnWait on_wait_;
  HashMap<Pid, Wait> waits_;
  /// A thread's last switch comes after its exit, and is no wait.
  HashMap<Pid, Timestamp> exited_;
  Timestamp pruned_at_ = 0;
};

}  // namespace scorch::capture
