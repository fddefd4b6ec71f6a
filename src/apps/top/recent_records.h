#pragma once

#include <chrono>
#include <functional>
#include <mutex>

#include "perf/records/record.h"

namespace scorch::top {

/// The latest records of a capture, in a form that stands alone as a recording.
///
/// They are kept in two generations, each with the threads and mappings as they were when it began. The older one is
/// dropped when the newer is 30 seconds old or holds 16 MB. One thread adds and ages; any may replay.
class RecentRecords final : public records::RecordSink {
 public:
  using Clock = std::chrono::steady_clock;
  using Synthesize = std::function<void(records::RecordSink&)>;

  void add(records::RecordView record) override;
  /// Starts a new generation if one is due, so call it often. `synthesize` must then write records for all threads and
  /// mappings that exist now.
  void age(Clock::time_point now, const Synthesize& synthesize);
  ByteBuffer replay() const;

 private:
  struct Generation {
    ByteBuffer beginning;
    ByteBuffer records;
  };

  Clock::time_point begun_ = Clock::now();
  mutable std::mutex mutex_;
  Generation older_;
  Generation newer_;
};

}  // namespace scorch::top
