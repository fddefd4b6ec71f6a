#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "sources/capture/sample_source.h"
#include "sources/capture/wait_notice.h"
#include "sources/runtimes/prompt_reader.h"

namespace scorch::capture {

/// A thread that is thought to have been blocked since then.
struct Sleeper {
  Pid pid = -1;
  Pid tid = -1;
  Timestamp since = 0;
};

/// Reads the stacks of blocked threads from outside, on a thread of its own, and hands them over as wait notices. That
/// needs no privilege, but takes long enough to be of use only for long waits. The pipeline has the last word on
/// whether a thread really stayed blocked during the read.
class BlockedThreadReader final : public SampleSource {
 public:
  struct Setup {
    /// Gives the sleepers that it has not given before. It is called on this object's thread.
    std::function<std::vector<Sleeper>(Timestamp now)> find;
    /// Between two calls of `find`.
    Nanoseconds pause = 0;
    /// 0 reads no stacks.
    size_t largest_stack = 0;
    /// For the notices.
    uint64_t event_id = 0;
    /// Reads the frames of a runtime along with each stack. It may be null.
    runtimes::PromptReader* runtimes = nullptr;
  };

  explicit BlockedThreadReader(Setup setup) : setup_(std::move(setup)) {}
  ~BlockedThreadReader() override { stop(); }

  /// `existing` are the threads that were there when recording began, in whatever state.
  void start(std::vector<Sleeper> existing);
  void stop();

  std::vector<int> descriptors() const override { return {}; }
  void drain(records::RecordSink& sink) override;

  /// Appends a notice with that time.
  void append_notice(const WaitNotice& notice, Bytes stack, Timestamp time, ByteBuffer& out) const;
  /// How many threads the kernel would not let it read.
  uint64_t refusals() const { return refusals_; }

 private:
  void run(std::vector<Sleeper> sleepers);
  void read(const Sleeper& sleeper);

  Setup setup_;
  std::mutex mutex_;
  std::condition_variable stopping_;
  std::atomic<bool> is_stopping_ = false;
  ByteBuffer notices_;
  ByteBuffer draining_;
  Timestamp last_notice_at_ = 0;
  std::atomic<uint64_t> refusals_ = 0;
  std::thread thread_;
};

}  // namespace scorch::capture
