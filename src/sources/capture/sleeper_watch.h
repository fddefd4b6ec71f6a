#pragma once

#include <mutex>

#include "base/hash_map.h"
#include "sources/capture/blocked_thread_reader.h"

namespace scorch::capture {

/// Looks at switch records as they are drained, to find the threads that have been blocked for a while. The pipeline
/// sees the same records, but too late: by then a wait of 20 ms is over.
class SleeperWatch final : public SampleSource, private records::RecordSink {
 public:
  /// `rings` must outlive this.
  explicit SleeperWatch(SampleSource& rings) : rings_(rings) {}

  std::vector<int> descriptors() const override { return rings_.descriptors(); }
  void drain(records::RecordSink& sink) override;

  /// Those that were last seen to block at or before `time`, each wait once. From any thread.
  std::vector<Sleeper> take_blocked_before(Timestamp time);

 private:
  struct LastSwitch {
    Timestamp time = 0;
    Pid pid = -1;
    bool blocks = false;
  };

  void add(records::RecordView record) override;

  SampleSource& rings_;
  records::RecordSink* sink_ = nullptr;
  std::mutex mutex_;
  HashMap<Pid, LastSwitch> threads_;
};

}  // namespace scorch::capture
