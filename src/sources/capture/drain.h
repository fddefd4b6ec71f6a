#pragma once

#include <thread>

#include "sources/capture/ring_set.h"
#include "sources/capture/round_builder.h"

namespace scorch::capture {

/// The thread that empties the rings into the queue. It opens no files and never waits for the worker.
class Drain {
 public:
  Drain(Rings& rings, const records::EventTable& events, RoundQueue& queue, Nanoseconds batch_time);
  Drain(const Drain&) = delete;
  Drain& operator=(const Drain&) = delete;
  ~Drain() { stop(); }

  Result<> start(int realtime_priority);
  /// Reads the rings a last time, and closes the queue.
  void stop();

 private:
  void run();
  /// Returns the bytes of sideband that it found.
  size_t read_round(bool follows_sideband);

  Rings& rings_;
  RoundQueue& queue_;
  Nanoseconds batch_time_;
  RoundBuilder builder_;
  Timestamp batch_started_at_ = 0;
  FileDescriptor stop_request_;
  std::thread thread_;
};

}  // namespace scorch::capture
