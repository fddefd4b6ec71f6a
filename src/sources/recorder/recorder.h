#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "perf/kernel/target_run.h"
#include "sources/capture/capture.h"
#include "sources/recorder/recording_file.h"
#include "sources/recorder/stretch_keeper.h"
#include "sources/recorder/target_watch.h"
#include "sources/runtimes/node/node_maps.h"

namespace scorch::recorder {

struct RecorderOptions {
  capture::CaptureOptions capture;
  Destination destination;
  /// If not 0, allocations are sampled too, on average once in this many bytes.
  uint64_t allocation_interval = 0;
  /// Recording stops once the file has reached this size; 0 means no limit.
  uint64_t max_bytes = 0;
  /// If not 0, records stay in memory, and the file gets only the latest stretch of this length, at the end.
  std::chrono::milliseconds last{};
  /// The most memory for that stretch.
  uint64_t last_bytes = uint64_t{128} << 20;
  std::vector<std::string> command_line;
  /// See `LaunchOptions`.
  std::function<void(const std::string&)> say;
};

struct RecordingOutcome {
  capture::CaptureStats stats;
  uint64_t bytes = 0;
  bool is_stream = false;
  /// Where the file is, if it could not keep the name that it was given.
  std::optional<std::string> other_path;
  /// See `explain_missing_samples`.
  std::vector<std::string> advice;
  /// With `RecorderOptions::last`: how much the file holds, if that is less than the whole run.
  std::optional<std::chrono::milliseconds> kept_length;
  kernel::TargetRun::Ending ending{};
  /// What `TargetRun::finish` gave.
  int command_status = 0;
  /// Why the command could not be run. Then nothing was recorded, and nothing replaced.
  std::optional<Error> launch_error;
  /// Why it stopped early, such as a full disk. What was written until then is valid.
  std::optional<Error> write_error;
  /// Set if the file was removed, and could not be written again.
  std::optional<Error> lost_error;
  /// Why the file does not carry its names.
  std::optional<Error> names_error;
};

/// A capture that goes to a file, from the launch of its command to the names in its trailer.
class Recorder final : private records::RecordSink {
 public:
  /// On the capture's worker thread, after each commit.
  using OnTick = std::function<void(const capture::CaptureStats&)>;

  /// Takes every step that the system could refuse, and does not yet start the command. See `TargetRun` for what this
  /// means for signals and threads.
  static Result<std::unique_ptr<Recorder>> prepare(RecorderOptions options);
  ~Recorder() override;

  const capture::Capture& capture() const { return *capture_; }
  kernel::TargetRun& target_run() { return *run_; }

  /// Records until the target ends or the file can take no more, then finishes the file.
  Result<RecordingOutcome> record(OnTick on_tick = {});
  /// The same in two steps, for a caller that waits on `target_run()` itself. `start` gives an outcome only if the
  /// command could not be run.
  Result<std::optional<RecordingOutcome>> start(OnTick on_tick = {});
  RecordingOutcome finish();

  /// After `finish`: how to read the file that was written, even if another has taken its name. Valid while this lives.
  ingest::ReadOptions written_file() const { return {.path = file_->path(), .descriptor = file_->descriptor()}; }

  /// When the caller has read the file for the last time. See `RecordingFile::hand_over`.
  void hand_over() const { file_->hand_over(); }

  /// Only from `OnTick`.
  uint64_t file_size() const { return file_->size(); }
  /// Only from `OnTick`. Goes on in a new file that stands alone, and returns the earlier one for `complete`.
  Result<std::unique_ptr<RecordingFile>> switch_file(const Destination& destination);
  /// Finishes a file that `switch_file` returned, names included. From any thread.
  Result<> complete(RecordingFile& file) const;

  /// With `RecorderOptions::last`, and only from `OnTick`: the stretch that ends now.
  Stretch take_stretch();
  /// Likewise. The stretch that ends at `end` is still whole in the next tick.
  void keep_stretch_before(StretchKeeper::Clock::time_point end) { keeper_->keep_stretch_before(end); }
  /// Makes a file of a stretch, for `name_stretch`. Both from any thread.
  Result<std::unique_ptr<RecordingFile>> write_stretch(const Stretch& stretch, const Destination& destination) const;
  Result<> name_stretch(const Stretch& stretch, RecordingFile& file) const;

 private:
  explicit Recorder(RecorderOptions options);

  Result<std::unique_ptr<RecordingFile>> create_file(const Destination& destination) const;
  void add(records::RecordView record) override;
  void write_last_stretch(RecordingOutcome& outcome);
  void stop_because(perfdata::EndCause cause, Error error);

  RecorderOptions options_;
  runtimes::NodeMaps node_maps_;
  std::shared_ptr<store::BinaryStore> binaries_;
  std::unique_ptr<kernel::TargetRun> run_;
  std::unique_ptr<RecordingFile> file_;
  std::optional<Error> write_error_;
  /// Of `write_error_`.
  std::optional<perfdata::EndCause> early_end_;
  /// The name that `file_` was meant to have.
  std::string wanted_path_;
  std::optional<TargetWatch> watch_;
  /// Only with `RecorderOptions::last`.
  std::optional<StretchKeeper> keeper_;
  /// Whether the last file holds only a part of the target's time, as after `switch_file`.
  bool is_partial_ = false;
  /// What such a file tells its readers. The advice on the whole run may not hold for it.
  std::vector<std::string> partial_advice_;
  /// Held until the first file is published, so that no tick commits or switches files before that.
  std::mutex starting_;
  /// The last member, so that its threads end before the members that they use are destroyed.
  std::optional<capture::Capture> capture_;
};

}  // namespace scorch::recorder
