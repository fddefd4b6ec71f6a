#pragma once

#include <mutex>
#include <optional>

#include "sources/clickhouse/spool.h"
#include "sources/recorder/dump_schedule.h"
#include "sources/recorder/recorder.h"
#include "sources/recorder/sender.h"

namespace scorch::recorder {

struct DumpOptions {
  /// The oldest files are removed beyond this.
  uint64_t keep_bytes = 0;
  /// Announces each file.
  std::function<void(std::string_view)> say;
  Warn warn;
};

/// For a recorder that keeps only the latest stretch: writes that to FILE.TIMESTAMP on SIGUSR2 and after a long wait.
/// The capture's worker only takes the stretch and the caller's thread writes it, so a slow disk costs no samples.
class Dumps {
 public:
  /// Call it between `Recorder::prepare` and the start: the command has then been forked with the signals that it would
  /// have had anyway, and the capture's threads have yet to inherit the mask. SIGUSR2 never ends this process again.
  static Result<std::unique_ptr<Dumps>> prepare(const RecorderOptions& recording, DumpOptions options);

  /// In place of `Recorder::record`.
  Result<RecordingOutcome> record(Recorder& recorder);

 private:
  struct Taken {
    DumpSchedule::Dump dump;
    Stretch stretch;
  };

  Dumps(const RecorderOptions& recording, DumpOptions options, clickhouse::Spool spool);

  void take_if_due(Recorder& recorder, const capture::CaptureStats& stats);
  void write_taken(const Recorder& recorder);
  void announce(const Taken& taken, const RecordingFile& file) const;

  DumpOptions options_;
  Destination destination_;
  Nanoseconds long_wait_;
  clickhouse::Spool spool_;
  FileDescriptor signals_;
  /// Readable once a stretch has been taken.
  FileDescriptor takings_;
  /// Only for the capture's worker.
  DumpSchedule schedule_;

  std::mutex mutex_;
  /// No other is taken until this one has been written, so they cannot pile up.
  std::shared_ptr<const Taken> taken_;
};

}  // namespace scorch::recorder
