#pragma once

#include <map>
#include <memory>

#include "perf/records/event.h"
#include "sources/capture/blocked_time.h"
#include "sources/capture/mapped_files.h"
#include "sources/capture/round_queue.h"
#include "sources/capture/round_sorter.h"
#include "sources/capture/stack_rewriter.h"
#include "sources/capture/stats.h"

namespace scorch::capture {

struct PipelineSetup {
  /// As in the rings, ending with the sideband event.
  records::EventTable opened;
  /// As the sink gets them.
  records::EventTable delivered;
  /// A command that is first seen inside its exec.
  std::optional<Pid> entering_pid;
  /// Some threads may be sampled through two descriptors at once, of which only one must count.
  bool may_sample_twice = false;
};

/// All that happens between the queue and the sink: ordering, following processes, unwinding, pairing waits and
/// rewriting. It touches no perf event. Used by one thread at a time.
class Pipeline final : private records::RecordSink {
 public:
  Pipeline(PipelineSetup setup, store::BinaryStore& binaries, records::RecordSink& sink);

  /// Records in the ring layout that describe what was there before the first round.
  void add_existing(ByteBuffer records);
  /// Returns a buffer for use again.
  ByteBuffer add_round(Round round);
  /// `lost_by_counters` is the kernel's own total, which includes losses that it had no room to report.
  void finish(Timestamp end, uint64_t lost_by_counters);

  /// Delivers the waits that are still going on, as far as the latest record.
  void cut_waits();
  /// Tells `sink` of the threads and mappings that exist as of the latest record.
  void restate(records::RecordSink& sink) const;

  /// Forgets the processes that have gone, and holds the files of the others in `binaries` from now on.
  void renew(store::BinaryStore& binaries);

  const CaptureStats& stats() const { return stats_; }

 private:
  /// A record in its turn.
  void add(records::RecordView record) override;
  void take_sample(EventId event, records::RecordView record);
  void take_switch(records::RecordView record);
  void take_lost(EventId event, records::RecordView record);
  void follow_threads(records::RecordView record);
  bool is_second_copy(EventId event, const records::Sample& sample);

  void deliver_sample(EventId event, const records::Sample& sample);
  void deliver_other(EventId event, records::RecordView record);
  /// Ids that the delivered events do not list become their first.
  uint64_t delivered_id(EventId event, uint64_t id) const;
  EventId sideband_event() const { return static_cast<EventId>(setup_.delivered.size()); }

  /// All that grows with each process and binary that is seen.
  struct Known {
    explicit Known(store::BinaryStore& binaries)
        : files(binaries), rules(binaries), rewriter(machine, rules, host_architecture) {}

    process::Machine machine;
    MappedFiles files;
    unwind::RuleLibrary rules;
    StackRewriter rewriter;
  };

  struct SampleSource {
    EventId event;
    int32_t cpu;
    uint64_t id;
  };

  PipelineSetup setup_;
  records::RecordSink& sink_;
  RoundSorter sorter_;
  std::unique_ptr<Known> known_;
  /// Rounds for which the sorter may still release mappings whose files only an earlier store holds.
  int rounds_since_renewal_left_ = 0;
  std::optional<EventId> off_cpu_event_;
  std::optional<BlockedTime> blocked_;
  /// The process of each live thread.
  std::map<Pid, Pid> threads_;
  HashMap<Pid, std::vector<SampleSource>> sources_;
  CaptureStats stats_;
  /// The sum of the LOST records for samples, whether the kernel or the drain wrote them.
  uint64_t stated_lost_ = 0;
  uint64_t discarded_by_pmu_ = 0;
  uint64_t skipped_periods_ = 0;
  Timestamp now_ = 0;
  ByteBuffer output_;
};

}  // namespace scorch::capture
