#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "sources/runtimes/finder.h"

namespace scorch::runtimes {

/// Reads the frames of threads from outside, right after they were sampled, and keeps them until the pipeline gets to
/// those samples. It has a thread of its own because a reading waits for the target's memory lock. Any thread may call
/// it.
class PromptReader {
 public:
  /// A reading that is further from a sample than this says nothing about it.
  static constexpr Nanoseconds longest_distance = 4'000'000;

  struct Request {
    Pid pid = -1;
    Pid tid = -1;
    bool operator==(const Request&) const = default;
  };

  PromptReader() = default;
  PromptReader(const PromptReader&) = delete;
  PromptReader& operator=(const PromptReader&) = delete;
  ~PromptReader();

  /// As for `ProcessTable`. They should come as soon as they are known.
  void add_process(Pid pid, Instance instance);
  void follow(records::RecordView record);
  std::optional<Instance> instance_of(Pid pid) const;
  bool has_processes() const;

  /// Does not wait. False if the process has no runtime.
  bool read_soon(Request request);
  /// Reads on the caller's thread.
  void read_now(Request request);

  /// The thread's readings on either side of that time that may hold for it, with the nearer one first.
  std::vector<Stack> readings_near(Pid tid, Timestamp time);
  /// Promises that nobody will ask for an earlier time.
  void forget_before(Timestamp time);
  /// Whether the kernel did not let this user read some process.
  bool was_refused() const { return was_refused_; }

 private:
  struct Reading {
    Timestamp time = 0;
    Stack stack;
  };

  void run();

  std::atomic<bool> was_refused_ = false;
  /// Never held during a reading.
  mutable std::mutex mutex_;
  std::condition_variable has_requests_;
  std::condition_variable has_read_;
  ProcessTable processes_;
  /// The first stays here until it has been read.
  std::deque<Request> requests_;
  /// By thread, and oldest first.
  HashMap<Pid, std::deque<Reading>> readings_;
  size_t held_frames_ = 0;
  bool is_stopped_ = false;
  /// It starts with the first request.
  std::thread thread_;
};

}  // namespace scorch::runtimes
