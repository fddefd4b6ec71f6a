#pragma once

#include <deque>
#include <memory>
#include <set>

#include "base/hash_map.h"
#include "perf/records/event.h"
#include "sources/capture/delivery.h"
#include "sources/capture/duplicate_filter.h"
#include "sources/capture/parallel_unwinder.h"
#include "sources/capture/process_follower.h"
#include "sources/capture/round_queue.h"
#include "sources/capture/round_sorter.h"
#include "sources/capture/runtime_frames.h"
#include "sources/capture/stack_piece.h"
#include "sources/capture/stack_rewriter.h"
#include "sources/capture/stats.h"
#include "sources/capture/time_window.h"
#include "sources/capture/transform.h"
#include "sources/capture/unsampled_execs.h"

namespace scorch::capture {

struct PipelineSetup {
  /// The events as the rings lay them out. The last is the sideband event: mappings, names, forks and exits.
  records::EventTable opened;
  /// The events as the sink gets them, without the sideband event.
  records::EventTable delivered;
  Transforms transforms;
  /// A command that is first seen inside its exec.
  std::optional<Pid> entering_pid;
  /// The samples of these clocks are left out for `unsampled_start` after that exec. A thread's own clock has none in
  /// its first period either, and a command that ends within it is then spared the reading of the kernel's names.
  std::set<EventId> clocks_on_whole_cpus;
  Nanoseconds unsampled_start = 0;
  /// Some threads may be sampled through two descriptors at once, of which only one must count.
  bool may_sample_twice = false;
  /// Those whose losses the BPF program counts, in the kernel's place.
  std::set<EventId> events_with_bpf;
  /// Null keeps every sample. It must outlive the pipeline.
  const TimeWindow* window = nullptr;
  /// Null leaves stacks native. It must outlive the pipeline too.
  RuntimeFrames* runtimes = nullptr;
  /// The caller's thread is one of them. The sink gets the same records for any number.
  unsigned unwinding_threads = 1;
};

/// All that happens between the queue and the sink: ordering, following processes, assembling stacks, the transforms
/// and delivery. It touches no perf event. Used by one thread at a time.
///
/// It goes through a round twice. The first pass only follows the processes, whose history then holds the mappings of
/// every sample in the round, so that other threads can unwind those in any order. The second pass does the rest.
class Pipeline {
 public:
  Pipeline(PipelineSetup setup, store::BinaryStore& binaries, records::RecordSink& sink);

  /// Records in the ring layout that describe what was there before the first round.
  void add_existing(ByteBuffer records);
  /// Returns buffers that the drain can use for later rounds.
  std::vector<ByteBuffer> add_round(Round round);
  /// `end` is when the events were disabled. `lost_by_counters` is the kernel's own total, which includes losses that
  /// it had no room to report.
  void finish(Timestamp end, uint64_t lost_by_counters);

  /// Delivers what the transforms hold, such as waits that are still going on, as far as the latest record.
  void flush_transforms();
  /// Tells `sink` of the threads and mappings that exist as of the latest record.
  void restate(records::RecordSink& sink) const;

  /// Forgets the processes that have gone, and holds the files of the others in `binaries` from now on.
  void renew(store::BinaryStore& binaries);

  const CaptureStats& stats() const { return stats_; }
  const UnsampledExecs& unsampled_execs() const { return unsampled_execs_; }

 private:
  void add_in_order(std::span<const records::RecordView> records);
  /// The first pass, which fills `ordered_`.
  void follow_processes(records::RecordView record);
  /// The second pass.
  void add(records::RecordView record);
  EventId event_of(records::RecordView record) const;
  bool is_outside_window(records::RecordView record) const;
  void hold_files(std::span<uint8_t> records);
  void update_stats();
  void add_inside_window(EventId event, records::RecordView record);
  void take_lost_samples(EventId event, records::RecordView record);
  void take_sample(EventId event, records::RecordView record);
  /// `runtime_frames` are those that BPF copied. Without them, a runtime is read from outside.
  records::StackEnd unwind_stack(const perf_event_attr& attr, records::Sample& sample, unwind::OtherStacks copied,
                                 const runtimes::SampledFrames* runtime_frames);
  void take_wait_notice(EventId event, records::RecordView record);
  void take_heap_release(records::RecordView record);
  void stand_for_periods(EventId event, records::Sample& sample, uint64_t periods);
  void count_lost(EventId event, records::RecordView record);
  void add_command_lines(std::span<const records::CommandLine> lines);
  void note_exec_or_exit(records::RecordView record);
  EventId sideband_event() const { return static_cast<EventId>(setup_.delivered.size()); }

  void start_unwinders();

  PipelineSetup setup_;
  RoundSorter sorter_;
  std::unique_ptr<ProcessFollower> processes_;
  std::unique_ptr<StackRewriter> rewriter_;
  /// Null with one thread.
  std::unique_ptr<ParallelUnwinder> helpers_;
  /// The round's records, with the mappings that the first pass has added, which lie in `added_mappings_`.
  std::vector<records::RecordView> ordered_;
  std::deque<ByteBuffer> added_mappings_;
  /// What the helpers have made of the record that the second pass is at.
  std::optional<ParallelUnwinder::Stack> unwound_;
  GatheredPieces pieces_;
  std::vector<uint64_t> stack_pointers_;
  bool round_has_thinning_mark_ = false;
  DuplicateFilter duplicates_;
  UnsampledExecs unsampled_execs_;
  CaptureStats stats_;
  Delivery delivery_;
  TransformChain transforms_;
  /// The sum of the LOST records for samples, whether the kernel or the drain wrote them.
  uint64_t stated_lost_ = 0;
  /// What those records count besides, outside the window.
  uint64_t lost_outside_window_ = 0;
  /// When each CPU's latest sample was taken, and so when a loss that follows it began.
  HashMap<uint32_t, Timestamp> last_sample_times_;
  uint64_t discarded_by_pmu_ = 0;
  uint64_t skipped_periods_ = 0;
  Timestamp now_ = 0;
  /// The end of `PipelineSetup::unsampled_start`.
  std::optional<Timestamp> sampled_from_;
};

}  // namespace scorch::capture
