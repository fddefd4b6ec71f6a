#include "sources/capture/parallel_unwinder.h"

#include <algorithm>

#include "sources/capture/stack_piece.h"

namespace scorch::capture {

using records::RecordView;

ParallelUnwinder::ParallelUnwinder(const records::EventTable& opened, const records::EventTable& delivered,
                                   const process::Machine& machine, unwind::RuleLibrary& rules, unsigned threads)
    : opened_(opened), delivered_(delivered), pool_(threads, WorkerPool::Waiting::sleeps) {
  for (unsigned thread = 0; thread < threads; ++thread) {
    rewriters_.emplace_back(machine, rules, host_architecture);
  }
}

void ParallelUnwinder::plan_tasks(std::span<const RecordView> records) {
  // Such a task takes several times as long as waking a thread does.
  constexpr size_t records_per_task = 128;
  task_count_ = 0;
  for (size_t first = 0; first < records.size(); ++task_count_) {
    size_t end = std::min(first + records_per_task, records.size());
    // The pieces of a stack stay with the sample that follows them.
    while (end < records.size() && records[end - 1].type() != records::RecordType::sample) {
      ++end;
    }
    if (task_count_ == tasks_.size()) tasks_.emplace_back();
    tasks_[task_count_].first = std::exchange(first, end);
    tasks_[task_count_].end = end;
  }
}

void ParallelUnwinder::unwind(std::span<const RecordView> records) {
  places_.clear();
  plan_tasks(records);
  if (task_count_ < 2) return;
  places_.resize(records.size());
  pool_.for_each(task_count_, [&](size_t task, unsigned worker) { run_task(records, task, rewriters_[worker]); });
}

void ParallelUnwinder::run_task(std::span<const RecordView> records, size_t index, StackRewriter& rewriter) {
  Task& task = tasks_[index];
  task.words.clear();
  GatheredPieces pieces;
  std::vector<uint64_t> stack_pointers;
  for (size_t position = task.first; position < task.end; ++position) {
    const RecordView record = records[position];
    if (record.type() == stack_piece_type) pieces.add(record);
    if (!uses_up_pieces(record)) continue;

    const std::optional<EventId> event = opened_.owner_of_id(ring_record_id(record));
    const bool is_wanted = record.type() == records::RecordType::sample && event && raw(*event) < delivered_.size() &&
                           needs_unwinding(opened_[*event].attr, delivered_[*event].attr);
    if (records::Sample sample; is_wanted && parse_sample(opened_[*event].attr, record, sample)) {
      unwind::OtherStacks copied = pieces.stacks();
      stack_pointers.clear();
      copied.stack_pointers = &stack_pointers;
      const records::StackEnd end = rewriter.rewrite(opened_[*event].attr, sample, {}, copied);
      places_[position] = {.task = static_cast<uint32_t>(index),
                           .start = static_cast<uint32_t>(task.words.size()),
                           .chain_size = static_cast<uint32_t>(sample.callchain.size()),
                           .pointer_count = static_cast<uint32_t>(stack_pointers.size()),
                           .end = end};
      task.words.insert(task.words.end(), rewriter.chain().begin(), rewriter.chain().end());
      task.words.insert(task.words.end(), stack_pointers.begin(), stack_pointers.end());
    }
    pieces.clear();
  }
}

std::optional<ParallelUnwinder::Stack> ParallelUnwinder::stack_at(size_t position) const {
  if (position >= places_.size()) return std::nullopt;
  const Place& place = places_[position];
  if (!place.end) return std::nullopt;
  const std::span<const uint64_t> words = std::span(tasks_[place.task].words).subspan(place.start);
  return Stack{words.first(place.chain_size), words.subspan(place.chain_size, place.pointer_count), *place.end};
}

}  // namespace scorch::capture
