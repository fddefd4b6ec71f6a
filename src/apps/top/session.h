#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "apps/top/snapshot.h"
#include "base/output.h"
#include "perf/kernel/target_run.h"
#include "sources/capture/capture.h"
#include "sources/ingest/live_profiler.h"
#include "sources/recorder/recent_records.h"
#include "sources/runtimes/node/node_maps.h"
#include "views/annotate/annotate.h"

namespace scorch::top {

struct SessionOptions {
  capture::CaptureOptions capture;
  /// Where names come from.
  ingest::ReadOptions reading;
  annotate::Options annotating;
  bool hide_kernel = false;
  bool hide_user = false;
  /// Whether top runs full-screen. Only then are recent samples kept for saving.
  bool interactive = false;
  /// When more records than this are waiting, they are counted without a request. That bounds memory while the output
  /// is stalled, since no request comes then.
  size_t most_waiting_bytes = size_t{8} << 20;
  /// See `LaunchOptions`.
  std::function<void(const std::string&)> say;
};

/// A capture and its decaying counts. `serve` may run on another thread than the rest, one call at a time.
class Session final : private records::RecordSink {
 public:
  /// Starts sampling, and the command. See `TargetRun` for what this means for signals and threads.
  static Result<std::unique_ptr<Session>> start(SessionOptions options);
  ~Session() override;

  const Subject& subject() const { return subject_; }
  /// The counts as of the last `serve`.
  const std::shared_ptr<const profile::Profile>& counts() const { return counts_; }

  /// Counts the waiting samples and returns what the screen should show. It can be slow, since it loads symbol tables.
  Snapshot serve(const Request& request);
  /// The functions of each binary that has counts, by address. Not during `serve`.
  void write_symbols(Output& output);

  /// Null after `stop`.
  kernel::TargetRun* run() { return run_.get(); }
  /// Ends sampling and the command; one more refresh gets the last samples. Says why the target ended, if it did so
  /// by itself.
  std::optional<std::string> stop();

 private:
  explicit Session(SessionOptions options) : options_(std::move(options)) {}

  void add(records::RecordView record) override;
  void count_backlog();
  profile::Profile take_interval(bool lines);
  void update_rates(const profile::Profile& interval, Timestamp now, Timestamp ended_at);
  void update_counts(const Request& request);
  Result<annotate::Annotation> annotation_for(const Settings& settings);
  Result<std::string> save();

  SessionOptions options_;
  runtimes::NodeMaps node_maps_;
  Subject subject_;
  std::vector<analysis::Finding> capture_warnings_;
  perfdata::Header header_;
  std::unique_ptr<kernel::TargetRun> run_;
  std::unique_ptr<ingest::LiveProfiler> profiler_;
  recorder::RecentRecords recent_{
      {.length = std::chrono::seconds(30), .step = std::chrono::seconds(30), .most_bytes = 16 << 20}};
  std::atomic<size_t> waiting_bytes_ = 0;
  /// Held by whoever counts: `serve`, or the capture's thread.
  std::mutex counting_;
  std::shared_ptr<const profile::Profile> counts_;
  /// Counted since the last refresh, and not yet shown.
  std::optional<profile::Profile> pending_;
  uint64_t rounds_ = 0;
  SampleRates rates_;
  /// The end of the time that `rates_` covers, and so the start of the next measurement.
  Timestamp rates_until_ = 0;
  /// When sampling ended; 0 until all its samples have been delivered.
  std::atomic<Timestamp> ended_at_ = 0;
  /// Declared last, so that its threads end before the members that they use are destroyed.
  std::unique_ptr<capture::Capture> capture_;
};

}  // namespace scorch::top
