#pragma once

#include <memory>

#include "sources/capture/bpf_waits.h"
#include "sources/capture/sleeper_watch.h"
#include "sources/capture/time_window.h"
#include "sources/capture/transform.h"

namespace scorch::capture {

/// All that `--wall` adds to a running capture. The order of calls is that of the methods.
class WaitCapture {
 public:
  /// `bpf` and `runtimes` are null without those. All arguments must outlive this.
  WaitCapture(const CaptureOptions& options, const records::EventTable& opened, BpfWaits* bpf, SampleSource& rings,
              runtimes::PromptReader* runtimes);

  /// For the drain, in place of the rings.
  std::vector<SampleSource*> sources();
  /// The drain must read them this often.
  std::optional<Nanoseconds> longest_pause() const;
  std::unique_ptr<Transform> make_transform(const records::EventTable& delivered, const TimeWindow& window,
                                            std::optional<Pid> entering_pid) const;

  /// Once the window is open.
  Result<> start(const TimeWindow& window);
  /// Once it is closed, and before the drain stops.
  void stop(const TimeWindow& window);
  /// For the pipeline's last round: the clocks that the BPF program still has.
  ByteBuffer last_notices(Timestamp end) const;
  /// How many threads' stacks the kernel would not let it read.
  uint64_t refusals() const { return reader_.refusals(); }

 private:
  std::vector<Sleeper> find_sleepers(Timestamp now);

  const CaptureOptions& options_;
  BpfWaits* bpf_;
  bool samples_switches_;
  /// One of these two.
  std::unique_ptr<PieceJoiner> joiner_;
  std::unique_ptr<SleeperWatch> watch_;
  /// With BPF: the waits that were found in the last search, by thread and start.
  HashSet<std::pair<Pid, Timestamp>> found_;
  /// The last member, so that its thread ends first.
  BlockedThreadReader reader_;
};

}  // namespace scorch::capture
