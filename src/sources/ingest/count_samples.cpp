#include "sources/ingest/count_samples.h"

#include <algorithm>
#include <deque>
#include <future>

#include "perf/file/sample_scout.h"
#include "sources/ingest/ordered_counter.h"
#include "sources/ingest/round_batcher.h"
#include "sources/ingest/time_order.h"

namespace scorch::ingest {
namespace {

/// Large enough to dwarf the cost of waking the workers, small enough to be in the cache when they get to it.
/// It is the same for any number of threads: batches decide when the machine changes, and results must not vary.
constexpr size_t batch_bytes = 4 << 20;
/// Past this, a file is read twice instead of held.
constexpr size_t most_held_of_a_file = 40 << 20;
/// Past this, a pipe's samples are counted with the mappings known by then.
constexpr size_t most_held_of_a_pipe = 1 << 30;

/// Counter values are differences, deferred chains come later, and without times only the order of records tells.
bool needs_time_order(const records::EventTable& events) {
  return std::ranges::any_of(events.all(), [](const records::Event& event) {
    const perf_event_attr& attr = event.attr;
    return (attr.sample_type & PERF_SAMPLE_READ) != 0 || unwind::defers_chains(attr) ||
           (attr.sample_type & PERF_SAMPLE_TIME) == 0 || attr.sample_id_all == 0;
  });
}

/// It looks only at the first few chunks.
bool starts_with_kernel_samples(std::span<const records::Chunk> chunks) {
  for (const records::Chunk& chunk : chunks.first(std::min<size_t>(chunks.size(), 8))) {
    for (const records::RecordView record : records::RecordRange(chunk.bytes)) {
      if (record.type() == records::RecordType::sample && record.level() == CpuLevel::kernel) return true;
    }
  }
  return false;
}

class ParallelCount {
 public:
  ParallelCount(Recording& recording, const CountingPlan& plan)
      : recording_(recording), may_peek_(!plan.matcher.tests_samples()) {
    for (unsigned worker = 0; worker < recording.pool().size(); ++worker) {
      counters_.emplace_back(recording.workspace(), plan);
    }
  }

  Result<CountedRecording> run() {
    RoundBatcher batcher(recording_.reader());
    SCORCH_TRY(count_by_rounds(batcher));

    CountedRecording counted{.counts = std::vector<Counts>(counters_.size()), .tally = batcher.tally()};
    for (const SampleCounter& counter : counters_) {
      counted.tally += counter.tally();
    }
    recording_.pool().for_each(counters_.size(), [&](size_t index, unsigned /*worker*/) {
      counted.counts[index] = std::move(counters_[index]).take();
    });
    return counted;
  }

 private:
  Result<> count_by_rounds(RoundBatcher& batcher) {
    std::vector<records::Chunk> ready;
    const auto count_and_read = [&]() -> Result<> {
      SCORCH_TRY(count_beside(ready, recording_.reader(), [&] { return batcher.read(batch_bytes); }));
      recording_.catch_up();
      return {};
    };
    while (!batcher.at_end() || !ready.empty()) {
      SCORCH_TRY(count_and_read());
      ready = batcher.release(recording_.machine());

      if (recording_.reader().can_reopen() && batcher.held_bytes() > most_held_of_a_file) {
        SCORCH_ASSIGN(const RoundBatcher::ChunkRange rest, batcher.apply_to_end(recording_.machine(), count_and_read));
        return count_again(rest);
      }
      if (ready.empty() && batcher.held_bytes() > most_held_of_a_pipe)
        ready = batcher.release_all(recording_.machine());
    }
    return {};
  }

  Result<> count_again(RoundBatcher::ChunkRange range) {
    SCORCH_ASSIGN(perfdata::Reader reader, recording_.reader().reopen());
    std::vector<records::Chunk> ready;
    std::vector<records::Chunk> next;
    size_t index = 0;
    const auto read_next = [&]() -> Result<> {
      for (size_t bytes = 0; bytes < batch_bytes && index < range.end; ++index) {
        SCORCH_ASSIGN(std::optional<records::Chunk> chunk, reader.next_chunk());
        if (!chunk) return fail("{} changed while it was being read. Try again.", recording_.options().path);
        bytes += chunk->bytes.size();
        if (index >= range.first) next.push_back(std::move(*chunk));
      }
      return {};
    };
    do {
      SCORCH_TRY(count_beside(ready, reader, read_next));
      if (const auto& report = recording_.options().on_progress) report(reader.bytes_read(), reader.total_bytes());
      std::swap(ready, next);
    } while (!ready.empty() || index < range.end);
    return {};
  }

  /// Counts and drops `chunks`, while one thread reads the next batch from `reader` and others scout the one after.
  Result<> count_beside(std::vector<records::Chunk>& chunks, perfdata::Reader& reader,
                        const std::function<Result<>()>& read) {
    // The first batch is slow to count, since it loads symbols and unwind rules.
    if (!chunks.empty() && std::exchange(may_peek_, false) && starts_with_kernel_samples(chunks))
      start_loading_kernel_names();

    // Enough pieces to keep every thread busy to the end, and no more: neighbouring samples share most of their work.
    constexpr size_t pieces_per_thread = 8;
    const size_t pieces = std::min(chunks.size(), pieces_per_thread * counters_.size());
    // Finding records is a third of the work at most, so one thread keeps up with two others.
    constexpr size_t least_threads_for_scouts = 4;
    const auto scout = counters_.size() >= least_threads_for_scouts ? reader.scout_ahead(batch_bytes) : nullptr;
    Result<> status;
    recording_.pool().for_each(1 + pieces + (scout ? scout->task_count() : 0), [&](size_t task, unsigned worker) {
      if (task == 0) {
        status = read();
      } else if (task > pieces) {
        scout->run(task - pieces - 1);
      } else {
        for (size_t index = (task - 1) * chunks.size() / pieces; index < task * chunks.size() / pieces; ++index) {
          counters_[worker].add(std::exchange(chunks[index], {}));
        }
      }
    });
    chunks.clear();
    if (std::ranges::any_of(counters_, &SampleCounter::saw_the_kernel)) start_loading_kernel_names();
    return status;
  }

  /// The kernel takes 50 ms to list its symbols, which is best spent while samples are still being counted.
  void start_loading_kernel_names() {
    std::future<void>& loading = recording_.workspace().kernel_names;
    if (loading.valid() || counters_.size() == 1) return;
    const Modules& modules = recording_.machine().modules();
    const auto kernel = std::ranges::find(modules, ModuleKind::kernel, &Module::kind);
    if (kernel == modules.end()) return;
    loading = std::async(std::launch::async | std::launch::deferred,
                         [&symbolizer = recording_.symbolizer(), module = *kernel] { symbolizer.names_for(module); });
  }

  Recording& recording_;
  /// Whether the first samples are still to come, and no filter could hide those in the kernel.
  bool may_peek_;
  std::deque<SampleCounter> counters_;
};

Result<CountedRecording> count_in_time_order(Recording& recording, const CountingPlan& plan) {
  SampleSequencer sequencer(recording.machine());
  OrderedCounter counter(recording.workspace(), plan, sequencer);
  SCORCH_TRY(read_in_time_order(recording, [&](const OrderedRecord& item) {
    counter.add(item);
    return true;
  }));
  return std::move(counter).finish();
}

}  // namespace

Result<CountedRecording> count_samples(Recording& recording, const CountingPlan& plan) {
  // Decoding IBS samples takes the header's features, which a pipe still delivers while workers would be counting.
  const bool header_may_change =
      plan.detail.subject == profile::Subject::memory && recording.reader().has_pipe_layout();
  if (header_may_change || plan.waits || plan.heap || needs_time_order(recording.header().events))
    return count_in_time_order(recording, plan);
  return ParallelCount(recording, plan).run();
}

}  // namespace scorch::ingest
