#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "base/file.h"
#include "base/parallel.h"
#include "sources/capture/command_line_reader.h"
#include "sources/capture/drain_lane.h"

namespace scorch::capture {

/// What a drain reads. The sources must outlive it.
struct DrainSources {
  std::vector<SampleSource*> samples;
  /// Each of these is read on a thread of its own, beside `samples`.
  std::vector<SampleSource*> further_lanes;
  /// Mappings, names, forks and exits. Null if they come among the samples.
  SampleSource* sideband = nullptr;
  /// The size of each buffer that holds sideband.
  size_t sideband_bytes = 0;
  /// The pause after each reading.
  Nanoseconds rest = 0;
  /// Null if none are wanted.
  CommandLineReader* command_lines = nullptr;
  /// The longest time between two readings, which bounds how stale a quiet recording or a live view can be.
  Nanoseconds longest_pause = 125'000'000;
  /// Until this time the worker gets each sample within a few rounds, and not at the end of its batch. May be null.
  const std::atomic<Timestamp>* prompt_until = nullptr;
};

/// The thread that empties the sources into the queue. It opens no files and never waits for the worker.
///
/// Every round reads every source at least once, which is what lets `RoundSorter` put the records of all of them in
/// time order. On a large machine, helpers read some of the sources, and a reading ends when all of them are done.
class Drain {
 public:
  Drain(DrainSources sources, const records::EventTable& events, RoundQueue& queue, Nanoseconds batch_time);
  Drain(const Drain&) = delete;
  Drain& operator=(const Drain&) = delete;
  ~Drain() { stop(); }

  Result<> start(int realtime_priority);
  /// Reads the sources a last time, and closes the queue.
  void stop();
  /// After `stop`: the longest time between two readings, and their number.
  Nanoseconds longest_gap() const { return longest_gap_; }
  uint64_t wakeups() const { return wakeups_; }

 private:
  void run();
  void begin_round();
  /// Reads each source once. Returns the bytes of sideband that it found.
  size_t read_sources();
  bool is_prompt() const;
  bool round_is_due() const;
  void end_round(bool is_urgent);

  DrainSources sources_;
  RoundQueue& queue_;
  Nanoseconds batch_time_;
  std::deque<DrainLane> lanes_;
  WorkerPool helpers_;
  /// Held until the thread has its priority, which its helpers inherit.
  std::mutex starting_;
  Timestamp batch_started_at_ = 0;
  Timestamp round_started_at_ = 0;
  /// When the latest reading began, and when it ended.
  Timestamp last_read_from_ = 0;
  Timestamp last_read_at_ = 0;
  uint64_t wakeups_ = 0;
  Nanoseconds longest_gap_ = 0;
  FileDescriptor stop_request_;
  std::thread thread_;
};

}  // namespace scorch::capture
