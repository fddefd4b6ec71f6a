#include "sources/ingest/heap_counter.h"

#include <algorithm>
#include <cmath>

#include "perf/records/sideband.h"

namespace scorch::ingest {

HeapCounter::HeapCounter(Workspace& workspace, const CountingPlan& plan, SampleCounter& counter)
    : workspace_(workspace), plan_(plan), counter_(counter), filter_(plan.matcher.filter()) {
  filter_.events.clear();
  filter_.times.clear();
}

HeapCounter::Program& HeapCounter::program_of(Pid pid) {
  const auto [program, is_new] = programs_.try_emplace(pid, Program{program_ends_.size(), {}});
  if (is_new) {
    program->second.threads = {pid};
    program_ends_.emplace_back();
  }
  return program->second;
}

void HeapCounter::end_program(Pid pid, ProgramEnd end) {
  const auto program = programs_.find(pid);
  if (program == programs_.end()) return;
  program_ends_[program->second.index] = end;
  programs_.erase(program);
}

void HeapCounter::add_record(const OrderedRecord& item) {
  using records::RecordType;
  if (const auto release = records::parse_heap_release(item.record)) {
    last_change_at_ = std::max(last_change_at_, release->time);
    return releases_.push_back(*release);
  }
  if (item.record.type() == RecordType::comm) {
    const std::optional<records::Comm> comm = records::parse_comm(item.record);
    if (comm && comm->is_exec) end_program(comm->pid, {item.time, true});
    return;
  }
  const bool is_fork = item.record.type() == RecordType::fork;
  const auto task = is_fork || item.record.type() == RecordType::exit ? records::parse_task(item.record) : std::nullopt;
  if (!task) return;
  if (is_fork && task->pid == task->tid) return end_program(task->pid, {item.time});
  std::set<Pid>& threads = program_of(task->pid).threads;
  if (is_fork) {
    threads.insert(task->tid);
  } else if (threads.erase(task->tid) > 0 && threads.empty()) {
    end_program(task->pid, {item.time});
  }
}

void HeapCounter::add_sample(const ParsedSample& sample) {
  last_change_at_ = std::max(last_change_at_, sample.fields.time);
  const auto note =
      sample.event == plan_.heap->recorded ? records::parse_allocation_note(sample.fields.raw) : std::nullopt;
  if (!note || note->address == 0) return;
  Block block{.place = counter_.place_of(sample),
              .address = note->address,
              .size = note->size,
              .weight = sample.period,
              .program = program_of(sample.fields.pid).index,
              .allocated_at = sample.fields.time};
  const SampleContext& context = block.place.context;
  std::string storage;
  profile::Filter::Sample facts{.comm = comm_text(workspace_.machine, context.comm, context.tid, storage),
                                .pid = context.pid,
                                .tid = context.tid,
                                .cpu = context.cpu,
                                .level = context.level,
                                .time = block.allocated_at};
  block.verdict = filter_.judge(facts);
  for (const profile::Event& event : plan_.heap->made) {
    facts.event = event.name;
    if (plan_.matcher.tests_samples()) plan_.matcher.matches().note(facts);
  }
  blocks_.push_back(block);
}

/// A release belongs to the latest block that its process had at that address. A child also frees blocks of its parent,
/// which match none.
void HeapCounter::match_releases() {
  std::ranges::stable_sort(blocks_, {}, &Block::allocated_at);
  std::ranges::stable_sort(releases_, {}, &records::HeapRelease::time);
  HashMap<std::pair<Pid, uint64_t>, Block*> in_use;
  const auto release = [&](Pid pid, uint64_t address, Timestamp time) {
    const auto found = in_use.find({pid, address});
    if (found == in_use.end()) return;
    if (time <= program_ends_[found->second->program].time) found->second->freed_at = time;
    in_use.erase(found);
  };
  auto next = releases_.begin();
  for (Block& block : blocks_) {
    for (; next != releases_.end() && next->time < block.allocated_at; ++next) {
      release(next->pid, next->address, next->time);
    }
    release(block.place.context.pid, block.address, block.allocated_at);
    in_use[{block.place.context.pid, block.address}] = &block;
  }
  for (; next != releases_.end(); ++next) {
    release(next->pid, next->address, next->time);
  }
}

Timestamp HeapCounter::gone_at(const Block& block) const {
  return std::max(block.allocated_at, std::min(block.freed_at, program_ends_[block.program].time));
}

/// Of the blocks that pass the filter, in time order.
std::vector<HeapCounter::Change> HeapCounter::list_changes(std::span<const TimeRange> ranges) const {
  std::vector<Change> changes;
  for (const Block& block : blocks_) {
    if (block.verdict != profile::Filter::Verdict::wanted) continue;
    changes.insert(changes.end(), {{block.allocated_at, 1, &block}, {gone_at(block), -1, &block}});
  }
  for (const TimeRange& range : ranges) {
    changes.push_back({.time = range.first});
  }
  // What is freed at a moment no longer counts at that moment.
  std::ranges::stable_sort(changes, {}, [](const Change& change) { return std::pair(change.time, change.sign); });
  return changes;
}

void HeapCounter::note_levels(std::span<const Change> changes) {
  HashMap<Pid, __int128_t> in_use;
  for (const Change& change : changes) {
    if (change.block == nullptr || change.time == never) continue;
    const Pid pid = change.block->place.context.pid;
    const __int128_t bytes = in_use[pid] += change.sign * __int128_t{change.block->weight};
    counter_.history().heap.push_back({pid, change.time, static_cast<uint64_t>(std::max<__int128_t>(bytes, 0))});
  }
}

/// The largest of very many estimates would mostly be the largest error, such as one short-lived block that stands for
/// a busy thread's gigabytes. So this takes the moment at which the most bytes are nearly sure to have been in use.
Timestamp HeapCounter::time_of_peak(std::span<const Change> changes, std::span<const TimeRange> ranges) {
  Timestamp peak_at = ranges.front().first;
  double peak = 0;
  __int128_t seen = 0;
  __int128_t estimate = 0;
  __int128_t variance = 0;
  for (const Change& change : changes) {
    if (change.block != nullptr) {
      const __int128_t weight = std::min(change.block->weight, uint64_t{1} << 48);
      const __int128_t size = std::min<__int128_t>(change.block->size, weight);
      seen += change.sign * size;
      estimate += change.sign * weight;
      variance += change.sign * weight * (weight - size);
    }
    const double lower_bound = static_cast<double>(estimate) - 2 * std::sqrt(std::abs(static_cast<double>(variance)));
    const double sure = std::max(static_cast<double>(seen), lower_bound);
    const auto holds_it = [&](const auto& range) { return change.time >= range.first && change.time <= range.last; };
    if (sure <= peak || std::ranges::none_of(ranges, holds_it)) continue;
    peak = sure;
    peak_at = change.time;
  }
  return peak_at;
}

void HeapCounter::count(EventId event, const Block& block) {
  const profile::Weight weight{1, block.weight};
  if (block.verdict == profile::Filter::Verdict::hidden) counter_.add_hidden(event, weight);
  if (block.verdict != profile::Filter::Verdict::wanted) return;
  Place place = block.place;
  place.context.event = event;
  place.context.period = block.weight;
  place.context.measures = counter_.measured({profile::Measure::block_size, block.size});
  counter_.add(place, weight, block.allocated_at);
}

void HeapCounter::finish() && {
  match_releases();
  std::vector<TimeRange> ranges = plan_.matcher.filter().times;
  if (ranges.empty()) ranges.emplace_back();
  const std::vector<Change> changes = list_changes(ranges);
  if (plan_.detail.history) note_levels(changes);
  const Timestamp peak_at = time_of_peak(changes, ranges);
  const Timestamp end = std::ranges::max(ranges, {}, &TimeRange::last).last;
  const bool reaches_the_end = end >= last_change_at_;
  for (const Block& block : blocks_) {
    const auto is_in_use_at = [&](Timestamp time) { return block.allocated_at <= time && time < gone_at(block); };
    if (plan_.heap->peak && is_in_use_at(peak_at)) count(*plan_.heap->peak, block);
    // At the end of the recording, each process counts with what it held at its own end.
    const bool is_leaked = block.freed_at == never && !program_ends_[block.program].is_exec;
    if (plan_.heap->live && (reaches_the_end ? is_leaked : is_in_use_at(end))) count(*plan_.heap->live, block);
  }
}

}  // namespace scorch::ingest
