#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "perf/file/compressor.h"
#include "perf/records/record.h"

namespace scorch::store {
class BinaryStore;
}

namespace scorch::recorder {

class RecordingFile;

struct RecentLimits {
  /// At least this much is kept, unless it takes more than `most_bytes`.
  std::chrono::milliseconds length{};
  /// Records are dropped in steps of this length, so up to this much more is kept.
  std::chrono::milliseconds step{};
  /// Of compressed records.
  uint64_t most_bytes = 0;
};

/// Whole records in one zstd frame.
struct PackedRecords {
  ByteBuffer frame;
  size_t plain_size = 0;
  bool ends_round = false;
};

/// The records of a stretch of time, which stand alone as a recording. It shares them with its `RecentRecords`, so it
/// is cheap to take, and can be written on another thread.
struct Stretch {
  std::vector<std::shared_ptr<const PackedRecords>> parts;
  /// The stores that held the mapped files meanwhile, oldest first.
  std::vector<std::shared_ptr<store::BinaryStore>> binaries;
  std::chrono::milliseconds length{};
  /// Whether nothing has been dropped yet.
  bool is_whole_run = true;
  /// Whether `RecentLimits::most_bytes` made it shorter than was asked for.
  bool is_cut_short = false;

  /// Calls `end_round` wherever a file should commit.
  Result<> replay(records::RecordSink& sink, const std::function<Result<>()>& end_round) const;
  Result<> write_to(RecordingFile& file) const;
};

/// The latest records of a capture, compressed and in bounded memory.
///
/// They are kept in generations, each with the threads and mappings as they were when it began, so that the oldest can
/// be dropped. One thread adds and ages; any may take a stretch.
class RecentRecords final : public records::RecordSink {
 public:
  using Clock = std::chrono::steady_clock;
  using Restate = std::function<void(records::RecordSink&)>;

  explicit RecentRecords(const RecentLimits& limits, Clock::time_point now = Clock::now());

  void add(records::RecordView record) override;
  /// Ends a round, so call it in every tick of the capture. If a new generation is due, `restate` must write records
  /// for all threads and mappings that exist now. Whatever it passes to `add` meanwhile ends the old generation.
  void age(Clock::time_point now, const Restate& restate);
  /// Drops what the stretch that ends at `end` does not need, and what does not fit.
  void drop_before_stretch(Clock::time_point end);
  /// Keeps `binaries` for as long as the records that came until now.
  void keep_binaries(std::shared_ptr<store::BinaryStore> binaries);

  Stretch stretch(Clock::time_point now);

 private:
  using Parts = std::vector<std::shared_ptr<const PackedRecords>>;

  struct Generation {
    Clock::time_point begun;
    Parts beginning;
    Parts records;
    uint64_t beginning_bytes = 0;
    uint64_t record_bytes = 0;
    std::vector<std::shared_ptr<store::BinaryStore>> binaries;
  };

  /// Empties `plain` into a new part, and returns the memory that this takes.
  uint64_t pack(ByteBuffer& plain, bool ends_round, Parts& parts);
  void pack_open_records(bool ends_round);

  const RecentLimits limits_;
  std::mutex mutex_;
  perfdata::Compressor compressor_;
  /// Never empty. The oldest comes first.
  std::deque<Generation> generations_;
  /// The newest generation's records that are not yet compressed.
  ByteBuffer open_;
  uint64_t bytes_ = 0;
  bool has_dropped_ = false;
  bool last_drop_was_early_ = false;
};

}  // namespace scorch::recorder
