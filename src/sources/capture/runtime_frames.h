#pragma once

#include <memory>

#include "perf/records/sample.h"
#include "sources/bpf/runtime_map.h"
#include "sources/capture/runtime_watch.h"
#include "sources/capture/stats.h"
#include "sources/runtimes/hotspot/java_processes.h"
#include "sources/runtimes/placement.h"

namespace scorch::capture {

/// Puts the frames of runtimes, such as Python's functions, into the stacks of a capture. Used by the pipeline's
/// thread.
class RuntimeFrames {
 public:
  /// `maps` are those of the BPF programs in use, and must outlive this.
  explicit RuntimeFrames(std::vector<const bpf::RuntimeMap*> maps) : maps_(std::move(maps)) {}

  /// Gives the source that the drain should read in place of `rings`. Both arguments must outlive this.
  SampleSource& watch(SampleSource& rings, const records::EventTable& opened);
  /// Any thread may use these two.
  runtimes::PromptReader& reader() { return reader_; }
  runtimes::CodeTable& codes() { return codes_; }

  /// With each round as it arrives, once its files are held. A short process cannot wait for its records' turn.
  void look_ahead(Bytes round, store::BinaryStore& binaries);
  /// With each record but the samples, in time order.
  void follow(records::RecordView record, store::BinaryStore& binaries);
  bool has_runtime(Pid pid) const { return processes_.find(pid) != nullptr; }
  /// Java's frames lie in the native stack, so the unwinder adds them as it goes.
  runtimes::hotspot::JavaProcesses& java() { return java_; }

  /// What goes with the unwound call chain of a sample.
  struct Unwound {
    /// Of its user frames. Empty if they are not known.
    std::span<const uint64_t> stack_pointers;
    /// Null unless BPF copied its stack.
    const runtimes::SampledFrames* sampled = nullptr;
  };
  /// The sample's new chain is valid until the next call.
  void insert_into(records::Sample& sample, const Unwound& unwound);

  /// Promises that no earlier sample will come.
  void forget_before(Timestamp time) { reader_.forget_before(time); }
  void add_to(CaptureStats& stats) const;

 private:
  /// The user's frames are the words from `start` to `end` of the chain.
  struct UserPart {
    size_t start = 0;
    size_t end = 0;
  };

  std::optional<runtimes::Instance> instance_in(const records::Mmap& mmap, store::BinaryStore& binaries);
  void describe_to_bpf(Pid tid, const runtimes::Instance& instance) const;
  void find_evaluators(Words chain, UserPart user, const runtimes::Instance& instance);
  bool try_to_insert(const runtimes::Stack& stack, const runtimes::NativeStack& native, runtimes::Moment moment,
                     UserPart user, records::Sample& sample);

  std::vector<const bpf::RuntimeMap*> maps_;
  runtimes::CodeTable codes_;
  runtimes::Finder finder_{codes_};
  runtimes::ProcessTable processes_;
  runtimes::hotspot::JavaProcesses java_{codes_};
  runtimes::PromptReader reader_;
  /// One for each lane of the drain.
  std::vector<std::unique_ptr<RuntimeWatch>> watches_;
  RuntimeTotals totals_;
  /// When a process may next be described to BPF because of a sample that lacks its frames.
  Timestamp next_reminder_at_ = 0;
  std::vector<size_t> evaluators_;
  std::vector<uint64_t> chain_;
};

}  // namespace scorch::capture
