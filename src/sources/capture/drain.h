#pragma once

#include <thread>
#include <vector>

#include "base/file.h"
#include "sources/capture/round_builder.h"
#include "sources/capture/sample_source.h"

namespace scorch::capture {

/// What a drain reads. The sources must outlive it.
struct DrainSources {
  std::vector<SampleSource*> samples;
  /// Mappings, names, forks and exits.
  SampleSource* sideband = nullptr;
  /// The size of each of the sideband's buffers.
  size_t sideband_bytes = 0;
};

/// The thread that empties the sources into the queue. It opens no files and never waits for the worker.
///
/// Every round reads every source, which is what lets `RoundSorter` put the records of all of them in time order.
class Drain {
 public:
  Drain(DrainSources sources, const records::EventTable& events, RoundQueue& queue, Nanoseconds batch_time);
  Drain(const Drain&) = delete;
  Drain& operator=(const Drain&) = delete;
  ~Drain() { stop(); }

  Result<> start(int realtime_priority);
  /// Reads the sources a last time, and closes the queue.
  void stop();
  /// After `stop`: the longest time between two rounds.
  Nanoseconds longest_gap() const { return longest_gap_; }

 private:
  void run();
  /// Returns the bytes of sideband that it found.
  size_t read_round(bool follows_sideband);

  DrainSources sources_;
  RoundQueue& queue_;
  Nanoseconds batch_time_;
  RoundBuilder builder_;
  Timestamp batch_started_at_ = 0;
  Timestamp last_round_at_ = 0;
  Nanoseconds longest_gap_ = 0;
  FileDescriptor stop_request_;
  std::thread thread_;
};

}  // namespace scorch::capture
