#pragma once

#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "base/parallel.h"
#include "perf/records/event.h"
#include "sources/capture/stack_rewriter.h"

namespace scorch::capture {

/// Unwinds the samples of a round on several threads, before the pipeline goes through them in order.
///
/// It does only what depends on nothing but the sample and the mappings at its time, so the results are the same for
/// any number of threads. The pipeline unwinds the rest itself.
class ParallelUnwinder {
 public:
  struct Stack {
    /// As `StackRewriter::rewrite` leaves it in the sample.
    std::span<const uint64_t> chain;
    /// See `OtherStacks::stack_pointers`.
    std::span<const uint64_t> stack_pointers;
    records::StackEnd end = records::StackEnd::root;
  };

  /// All arguments must outlive this. The tables are as in `PipelineSetup`.
  ParallelUnwinder(const records::EventTable& opened, const records::EventTable& delivered,
                   const process::Machine& machine, unwind::RuleLibrary& rules, unsigned threads);

  /// `records` are in time order, and the machine has taken in all of them. It leaves a round alone if that is too
  /// small to share out.
  void unwind(std::span<const records::RecordView> records);
  /// Of the record at this position in the last round. Valid until the next.
  std::optional<Stack> stack_at(size_t position) const;

 private:
  /// Where a stack lies among the words of its task: first the chain, then the stack pointers.
  struct Place {
    uint32_t task = 0;
    uint32_t start = 0;
    uint32_t chain_size = 0;
    uint32_t pointer_count = 0;
    std::optional<records::StackEnd> end;
  };
  /// A run of records, which one thread works on. Its size keeps neighbours out of each other's cache lines.
  struct alignas(64) Task {
    size_t first = 0;
    size_t end = 0;
    std::vector<uint64_t> words;
  };

  void plan_tasks(std::span<const records::RecordView> records);
  void run_task(std::span<const records::RecordView> records, size_t index, StackRewriter& rewriter);

  const records::EventTable& opened_;
  const records::EventTable& delivered_;
  /// One for each thread.
  std::deque<StackRewriter> rewriters_;
  /// Only the first `task_count_` are in use. The others keep their memory.
  std::vector<Task> tasks_;
  size_t task_count_ = 0;
  std::vector<Place> places_;
  WorkerPool pool_;
};

}  // namespace scorch::capture
