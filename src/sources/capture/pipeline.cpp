#include "sources/capture/pipeline.h"

#include <algorithm>

#include "code/unwind/call_chain.h"
#include "sources/capture/options.h"
#include "sources/capture/ring_layout.h"
#include "sources/capture/synthesis.h"

namespace scorch::capture {

using records::RecordType;
using records::RecordView;

namespace {

/// When a clock's timer fires late, newer kernels add the periods that it skipped to the next sample.
uint64_t skipped_periods(const perf_event_attr& attr, const records::Sample& sample) {
  if (records::counted_kind(attr) != records::EventKind::cpu_time || !attr.freq) return 0;
  const uint64_t usual_period = std::max<uint64_t>(1, 1'000'000'000 / attr.sample_freq);
  return std::max<uint64_t>(1, sample.period / usual_period) - 1;
}

}  // namespace

Pipeline::Pipeline(PipelineSetup setup, store::BinaryStore& binaries, records::RecordSink& sink)
    : setup_(std::move(setup)), sink_(sink), known_(std::make_unique<Known>(binaries)) {
  stats_.events.resize(setup_.delivered.size());
  if (setup_.entering_pid) known_->rewriter.expect_exec_of(*setup_.entering_pid);
  for (const EventId event : stats_.events.ids()) {
    if (setup_.delivered[event].kind() != records::EventKind::blocked_time) continue;
    off_cpu_event_ = event;
    blocked_.emplace(setup_.delivered[event].attr,
                     [this, event](const records::Sample& sample) { deliver_sample(event, sample); });
  }
}

void Pipeline::add_existing(ByteBuffer records) {
  known_->files.hold_and_identify(records);
  for (const RecordView record : records::RecordRange(records)) {
    add(record);
  }
}

ByteBuffer Pipeline::add_round(Round round) {
  ++stats_.wakeups;
  stats_.shortened_stacks += round.shortened_stacks;
  stats_.dropped += round.dropped_samples;
  // This does not wait for the sorter: by then a short process has gone, and its container with it.
  known_->files.hold_and_identify(round.records);
  ByteBuffer spare = sorter_.add_round(std::move(round.records), *this);
  known_->machine.forget_before(now_);
  if (rounds_since_renewal_left_ > 0) --rounds_since_renewal_left_;
  return spare;
}

void Pipeline::finish(Timestamp end, uint64_t lost_by_counters) {
  sorter_.flush(*this);
  now_ = std::max(now_, end);
  cut_waits();

  // The kernel counts skipped periods as lost, but their time is in the recording.
  const uint64_t all_lost = lost_by_counters - std::min(lost_by_counters, skipped_periods_) + stats_.dropped;
  if (all_lost <= stated_lost_) return;
  ByteBuffer lost;
  const records::Event& first = setup_.opened[EventId{}];
  records::append_lost(first.attr, all_lost - stated_lost_, {.time = now_, .id = first.ids.front()}, lost);
  add(RecordView(lost.data()));
}

void Pipeline::cut_waits() {
  if (blocked_) blocked_->cut_at(now_);
}

void Pipeline::restate(records::RecordSink& sink) const {
  ByteBuffer state;
  synthesize_known_state(setup_.delivered[EventId{}].attr, known_->machine, threads_, state);
  for (const RecordView record : records::RecordRange(state)) {
    sink.add(record);
  }
}

void Pipeline::renew(store::BinaryStore& binaries) {
  ByteBuffer state;
  synthesize_known_state(setup_.delivered[EventId{}].attr, known_->machine, threads_, state);
  known_ = std::make_unique<Known>(binaries);
  known_->files.hold_and_identify(state);
  for (const RecordView record : records::RecordRange(state)) {
    known_->machine.apply(record, 0);
    if (record.type() == RecordType::mmap2) known_->files.hold_jit_files(record, known_->machine);
  }
  rounds_since_renewal_left_ = 2;
}

void Pipeline::add(RecordView record) {
  now_ = std::max(now_, ring_record_time(record));
  const EventId event = setup_.opened.owner_of_id(ring_record_id(record)).value_or(sideband_event());
  switch (record.type()) {
    case RecordType::sample:
      return take_sample(event, record);
    case RecordType::mmap2:
      if (rounds_since_renewal_left_ > 0) known_->files.hold(parse_mmap(record).value_or(records::Mmap{}));
      known_->machine.apply(record, ring_record_time(record));
      known_->files.hold_jit_files(record, known_->machine);
      break;
    case RecordType::context_switch:
    case RecordType::context_switch_cpu_wide:
      if (event == off_cpu_event_) return take_switch(record);
      break;
    case RecordType::lost:
    case RecordType::lost_samples:
      return take_lost(event, record);
    case RecordType::throttle:
      ++stats_.throttles;
      break;
    default:
      known_->machine.apply(record, ring_record_time(record));
      follow_threads(record);
      break;
  }
  deliver_other(event, record);
}

void Pipeline::take_sample(EventId event, RecordView record) {
  records::Sample sample;
  if (event == sideband_event() || !parse_sample(setup_.opened[event].attr, record, sample)) return;
  skipped_periods_ += skipped_periods(setup_.opened[event].attr, sample);
  if (setup_.may_sample_twice && is_second_copy(event, sample)) return;

  const bool unwinds =
      unwind::has_raw_stacks(setup_.opened[event].attr) && !unwind::has_raw_stacks(setup_.delivered[event].attr);
  if (unwinds && known_->rewriter.rewrite(setup_.opened[event].attr, sample) != records::StackEnd::root)
    ++stats_.truncated_stacks;
  sample.id = delivered_id(event, sample.id);
  if (blocked_ && event == off_cpu_event_) return blocked_->switching_out(sample);
  deliver_sample(event, sample);
}

/// Each descriptor gives a whole stream of samples for a thread on a CPU, so the first one heard from is kept.
bool Pipeline::is_second_copy(EventId event, const records::Sample& sample) {
  std::vector<SampleSource>& sources = sources_[sample.tid];
  for (const SampleSource& source : sources) {
    if (source.event == event && source.cpu == sample.cpu) return source.id != sample.id;
  }
  sources.push_back({event, sample.cpu, sample.id});
  return false;
}

void Pipeline::take_switch(RecordView record) {
  const auto id = parse_sample_id(setup_.opened[sideband_event()].attr, record);
  if (!id || !blocked_) return;
  if ((record.misc() & PERF_RECORD_MISC_SWITCH_OUT) == 0) {
    blocked_->switched_in(id->tid, id->time);
  } else if ((record.misc() & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0) {
    blocked_->preempted(id->tid);
  }
}

void Pipeline::take_lost(EventId event, RecordView record) {
  const uint64_t count = parse_lost(record).value_or(0);
  if (record.type() == RecordType::lost_samples) {
    discarded_by_pmu_ += count;
  } else if (event == sideband_event()) {
    stats_.lost_sideband += count;
  } else {
    stated_lost_ += count;
  }
  stats_.lost_in_kernel = discarded_by_pmu_ + stated_lost_ - std::min(stated_lost_, stats_.dropped);
  deliver_other(event, record);
}

void Pipeline::follow_threads(RecordView record) {
  if (record.type() == RecordType::comm) {
    const auto comm = parse_comm(record);
    if (comm) threads_[comm->tid] = comm->pid;
    if (comm && comm->is_exec) known_->files.process_replaced(comm->pid);
    // A thread that execs takes over the id of the main thread, which has just exited.
    if (comm && blocked_) blocked_->started(comm->tid);
    return;
  }
  if (record.type() != RecordType::fork && record.type() != RecordType::exit) return;
  const auto task = parse_task(record);
  if (!task) return;

  if (record.type() == RecordType::fork) {
    threads_[task->tid] = task->pid;
    if (blocked_) blocked_->started(task->tid);
    return;
  }
  threads_.erase(task->tid);
  sources_.erase(task->tid);
  if (task->tid == task->pid) known_->files.process_replaced(task->pid);
  if (blocked_) blocked_->exited(task->tid, now_);
}

uint64_t Pipeline::delivered_id(EventId event, uint64_t id) const {
  if (event == sideband_event()) return setup_.delivered[EventId{}].ids.front();
  const std::vector<uint64_t>& ids = setup_.delivered[event].ids;
  return ids.size() == 1 ? ids.front() : id;
}

void Pipeline::deliver_sample(EventId event, const records::Sample& sample) {
  ++stats_.samples;
  ++stats_.events[event].samples;
  stats_.events[event].period += sample.period;
  output_.clear();
  append_sample(setup_.delivered[event].attr, sample, output_);
  sink_.add(RecordView(output_.data()));
}

void Pipeline::deliver_other(EventId event, RecordView record) {
  const uint64_t id = delivered_id(event, ring_record_id(record));
  output_.assign(record.bytes().begin(), record.bytes().end() - sizeof id);
  ByteWriter writer(output_);
  if ((setup_.delivered[EventId{}].attr.sample_type & PERF_SAMPLE_IDENTIFIER) != 0) writer.u64(id);
  if (record.type() == RecordType::lost) writer.patch(RecordView::header_size, id);
  writer.patch(offsetof(perf_event_header, size), static_cast<uint16_t>(output_.size()));
  sink_.add(RecordView(output_.data()));
}

}  // namespace scorch::capture
