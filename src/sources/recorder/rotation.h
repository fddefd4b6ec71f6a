#pragma once

#include <chrono>
#include <optional>

#include "sources/clickhouse/spool.h"
#include "sources/recorder/recorder.h"
#include "sources/recorder/sender.h"

namespace scorch::recorder {

struct RotationOptions {
  std::chrono::milliseconds every{};
  uint64_t keep_bytes = uint64_t{1} << 30;
  std::optional<clickhouse::Server> server;
  clickhouse::Labels labels;
};

/// Records into one file after another. The capture's worker only changes files; the caller's thread adds the names
/// and keeps the size limit, and a `Sender` pushes. So neither a slow disk nor a slow server costs samples.
class Rotation {
 public:
  /// Takes `destination.path` as the base of all names, and puts the first file's in its place.
  static Result<std::unique_ptr<Rotation>> prepare(RotationOptions options, Destination& destination, Warn warn);
  ~Rotation();

  /// In place of `Recorder::record`.
  Result<RecordingOutcome> record(Recorder& recorder);
  /// Afterwards: the file that was written last.
  const std::string& last_path() const { return destination_.path; }

 private:
  using Clock = std::chrono::steady_clock;

  Rotation(RotationOptions options, clickhouse::Spool spool, Warn warn)
      : options_(std::move(options)), spool_(std::move(spool)), warn_(std::move(warn)) {}

  void switch_if_due(Recorder& recorder);
  /// Returns the path of the file that is open now.
  std::string complete_switched(const Recorder& recorder);
  void trim(const std::string& newest) const;

  RotationOptions options_;
  clickhouse::Spool spool_;
  Warn warn_;
  /// Readable after a switch.
  FileDescriptor switches_;
  Clock::time_point due_;

  std::mutex mutex_;
  Destination destination_;
  /// There is no further switch while this waits, so work cannot pile up.
  std::unique_ptr<RecordingFile> switched_;
};

}  // namespace scorch::recorder
