#include "sources/capture/pipeline.h"

#include <algorithm>

#include "code/unwind/call_chain.h"
#include "perf/records/heap.h"
#include "perf/records/sideband.h"
#include "sources/capture/bpf_plan.h"
#include "sources/capture/heap_reader.h"
#include "sources/capture/ring_layout.h"
#include "sources/capture/synthesis.h"
#include "sources/capture/wait_notice.h"

namespace scorch::capture {

using records::RecordType;
using records::RecordView;

namespace {

/// When a clock's timer fires late, newer kernels add the periods that it skipped to the next sample.
uint64_t skipped_periods(const perf_event_attr& attr, const records::Sample& sample) {
  if (records::counted_kind(attr) != records::EventKind::cpu_time || !attr.freq) return 0;
  const uint64_t usual_period = std::max<uint64_t>(1, clock_period(attr));
  return std::max<uint64_t>(1, sample.period / usual_period) - 1;
}

}  // namespace

Pipeline::Pipeline(PipelineSetup setup, store::BinaryStore& binaries, records::RecordSink& sink)
    : setup_(std::move(setup)),
      processes_(std::make_unique<ProcessState>(binaries)),
      delivery_(setup_.delivered, sink, stats_, setup_.runtimes != nullptr ? &setup_.runtimes->codes() : nullptr),
      transforms_(std::move(setup_.transforms), delivery_) {
  if (setup_.entering_pid) processes_->rewriter.expect_exec_of(*setup_.entering_pid);
}

void Pipeline::hold_files(std::span<uint8_t> records) {
  processes_->files.hold_and_identify(records);
  if (setup_.runtimes != nullptr) setup_.runtimes->look_ahead(records, processes_->files.binaries());
}

void Pipeline::update_stats() {
  transforms_.add_to(stats_);
  if (setup_.runtimes != nullptr) setup_.runtimes->add_to(stats_);
}

void Pipeline::add_existing(ByteBuffer records) {
  hold_files(records);
  for (const RecordView record : records::RecordRange(records)) {
    add(record);
  }
}

ByteBuffer Pipeline::add_round(Round round) {
  stats_.shortened_stacks += round.shortened_stacks;
  stats_.dropped += round.dropped_samples;
  // Mapped files are opened now and not in their turn: by then a short process may have gone, and its container too.
  hold_files(round.records);
  ByteBuffer spare = sorter_.add_round(std::move(round.records), *this);
  add_command_lines(round.command_lines);
  pieces_.clear();
  update_stats();
  round_has_thinning_mark_ = false;
  processes_->machine.forget_before(now_);
  if (setup_.runtimes != nullptr) setup_.runtimes->forget_before(now_);
  if (rounds_since_renewal_left_ > 0) --rounds_since_renewal_left_;
  return spare;
}

void Pipeline::finish(Timestamp end, uint64_t lost_by_counters) {
  sorter_.flush(*this);
  now_ = std::max(now_, setup_.window != nullptr ? setup_.window->end() : end);
  transforms_.finish(now_);
  update_stats();

  // The kernel counts skipped periods as lost, but their time is in the recording.
  const uint64_t all_lost = lost_by_counters - std::min(lost_by_counters, skipped_periods_) + stats_.dropped;
  uint64_t unstated = all_lost - std::min(all_lost, stated_lost_ + lost_outside_window_);
  if (setup_.window != nullptr) {
    // The rings that had no room for a LOST record were full from their last sample on.
    Timestamp since = last_sample_times_.empty() ? setup_.window->start() : end;
    for (const auto& [cpu, time] : last_sample_times_) {
      since = std::min(since, time);
    }
    unstated = setup_.window->part_inside(unstated, since, end);
  }
  if (unstated == 0) return;
  ByteBuffer lost;
  const records::Event& first = setup_.opened[EventId{}];
  records::append_lost(first.attr, unstated, {.time = now_, .id = first.ids.front()}, lost);
  add_inside_window(EventId{}, RecordView(lost.data()));
}

void Pipeline::flush_transforms() {
  transforms_.flush(now_);
}

void Pipeline::restate(records::RecordSink& sink) const {
  if (setup_.runtimes != nullptr) setup_.runtimes->codes().forget_announcements();
  ByteBuffer state;
  synthesize_known_state(setup_.delivered[EventId{}].attr, processes_->machine, threads_, state);
  for (const RecordView record : records::RecordRange(state)) {
    sink.add(record);
  }
}

void Pipeline::renew(store::BinaryStore& binaries) {
  ByteBuffer state;
  synthesize_known_state(setup_.delivered[EventId{}].attr, processes_->machine, threads_, state);
  processes_ = std::make_unique<ProcessState>(binaries);
  processes_->files.hold_and_identify(state);
  for (const RecordView record : records::RecordRange(state)) {
    processes_->machine.apply(record, 0);
    if (record.type() == RecordType::mmap2) processes_->files.hold_jit_files(record, processes_->machine);
  }
  rounds_since_renewal_left_ = 2;
}

/// Mappings and threads from before the window still hold inside it, and a loss is reported later than it happens.
bool Pipeline::is_outside_window(RecordView record) const {
  if (setup_.window == nullptr) return false;
  if (record.type() == RecordType::lost || record.type() == RecordType::lost_samples) return false;
  const Timestamp time = ring_record_time(record);
  return time > setup_.window->end() || (record.type() == RecordType::sample && time < setup_.window->start());
}

void Pipeline::add(RecordView record) {
  if (record.type() == stack_piece_type) return pieces_.add(record);
  now_ = std::max(now_, ring_record_time(record));
  if (setup_.window != nullptr) now_ = std::min(now_, setup_.window->end());
  const EventId event = setup_.opened.owner_of_id(ring_record_id(record)).value_or(sideband_event());
  if (record.type() == RecordType::sample) {
    take_sample(event, record);
    return pieces_.clear();
  }
  if (record.type() == wait_notice_type) {
    if (!is_outside_window(record)) take_wait_notice(event, record);
    return pieces_.clear();
  }
  if (record.type() == heap_release_type) return take_heap_release(record);
  if (record.type() == RecordType::lost && event != sideband_event()) return take_lost_samples(event, record);
  if (!is_outside_window(record)) add_inside_window(event, record);
}

/// Keeps the part of a loss that falls inside the window.
void Pipeline::take_lost_samples(EventId event, RecordView record) {
  if (setup_.window == nullptr) return add_inside_window(event, record);
  const auto last = last_sample_times_.find(ring_record_cpu(record));
  const Timestamp since = last != last_sample_times_.end() ? last->second : setup_.window->start();
  const uint64_t count = parse_lost(record).value_or(0);
  const uint64_t inside = setup_.window->part_inside(count, since, ring_record_time(record));
  lost_outside_window_ += count - inside;
  if (inside == 0) return;

  // The count follows the event's id.
  ByteBuffer copy(record.bytes().begin(), record.bytes().end());
  ByteWriter(copy).patch(RecordView::header_size + sizeof(uint64_t), inside);
  add_inside_window(event, RecordView(copy.data()));
}

void Pipeline::add_inside_window(EventId event, RecordView record) {
  unsampled_execs_.add(record);
  ByteBuffer moved_code;
  switch (record.type()) {
    case RecordType::mmap2:
      if (rounds_since_renewal_left_ > 0) processes_->files.hold(parse_mmap(record).value_or(records::Mmap{}));
      moved_code = processes_->files.restore_moved_code(record, processes_->machine, setup_.opened[event].attr);
      processes_->machine.apply(record, ring_record_time(record));
      processes_->files.hold_jit_files(record, processes_->machine);
      break;
    case RecordType::lost:
    case RecordType::lost_samples:
      count_lost(event, record);
      break;
    case RecordType::throttle:
      ++stats_.throttles;
      break;
    default:
      processes_->machine.apply(record, ring_record_time(record));
      follow_threads(record);
      break;
  }
  if (setup_.runtimes != nullptr) setup_.runtimes->follow(record, processes_->files.binaries());
  if (!transforms_.take_record(event, record)) delivery_.add_record(event, record);
  if (!moved_code.empty()) add(RecordView(moved_code.data()));
}

void Pipeline::take_sample(EventId event, RecordView record) {
  records::Sample sample;
  if (event == sideband_event() || !parse_sample(setup_.opened[event].attr, record, sample)) return;
  if (!setup_.events_with_bpf.contains(event)) skipped_periods_ += skipped_periods(setup_.opened[event].attr, sample);
  last_sample_times_[sample.cpu] = sample.time;
  const bool is_starting = sample.time < sampled_from_.value_or(0) && setup_.clocks_on_whole_cpus.contains(event);
  if (is_outside_window(record) || is_starting) {
    ++stats_.events[event].outside_window;
    return;
  }
  const bool may_be_twice = setup_.may_sample_twice && !records::has_waits(setup_.opened[event].kind());
  if (may_be_twice && duplicates_.is_duplicate(event, sample)) return;

  if (pieces_.periods() > 1) stand_for_periods(event, sample, pieces_.periods());
  if (const perf_event_attr& attr = setup_.opened[event].attr; needs_unwinding(attr, setup_.delivered[event].attr)) {
    const bool is_allocation = setup_.opened[event].kind() == records::EventKind::allocated_bytes;
    const bool is_from_bpf = !is_allocation && !pieces_.stacks().pieces.empty();
    const bool is_cut = unwind_stack(attr, sample, pieces_.stacks(),
                                     is_from_bpf ? &pieces_.runtime_frames() : nullptr) != records::StackEnd::root;
    if (is_cut && unwind::has_raw_stacks(attr)) ++stats_.truncated_stacks;
  }
  sample.id = delivery_.delivered_id(event, sample.id);
  transforms_.add_sample(event, sample);
}

records::StackEnd Pipeline::unwind_stack(const perf_event_attr& attr, records::Sample& sample,
                                         unwind::OtherStacks copied, const runtimes::SampledFrames* runtime_frames) {
  const bool has_runtime =
      setup_.runtimes != nullptr && setup_.runtimes->has_runtime(sample.pid) && unwind::has_raw_stacks(attr);
  stack_pointers_.clear();
  if (has_runtime) copied.stack_pointers = &stack_pointers_;
  if (setup_.runtimes != nullptr) copied.generated_code = setup_.runtimes->java().code_of(sample.pid, sample.time);
  const records::StackEnd end = processes_->rewriter.rewrite(attr, sample, {}, copied);
  if (has_runtime) {
    setup_.runtimes->insert_into(sample, {stack_pointers_, runtime_frames});
  }
  return end;
}

/// The transforms get it as they get a message of the BPF program: as the raw data of a sample that has its stack.
void Pipeline::take_wait_notice(EventId event, RecordView record) {
  const auto notice = load_unaligned<WaitNotice>(record.body().data());
  records::Sample sample{.level = CpuLevel::user,
                         .pid = ring_record_pid(record),
                         .tid = ring_record_tid(record),
                         .time = ring_record_time(record),
                         .cpu = 0,
                         .raw = record.body().first(sizeof notice.message)};
  std::array<uint64_t, 2> registers{};
  ByteBuffer stack;
  if (notice.instruction != 0) {
    // These pieces have no gaps. The search for the registers that are not known needs them as one.
    for (const unwind::StackPiece& piece : pieces_.stacks().pieces) {
      ByteWriter(stack).bytes(piece.bytes);
    }
    sample.user_stack = stack;
    sample.user_registers =
        unwind::registers_of_blocked_thread(host_architecture, notice.stack_pointer, notice.instruction, registers);
    const perf_event_attr attr{.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
                               .sample_regs_user = sample.user_registers.mask};
    unwind_stack(attr, sample, {}, nullptr);
  }
  transforms_.add_sample(event, sample);
}

void Pipeline::take_heap_release(RecordView record) {
  if (is_outside_window(record)) return;
  ByteBuffer release;
  records::append_heap_release(
      {.time = ring_record_time(record), .address = ByteCursor(record.body()).u64(), .pid = ring_record_pid(record)},
      release);
  delivery_.add_own_record(RecordView(release.data()));
}

void Pipeline::stand_for_periods(EventId event, records::Sample& sample, uint64_t periods) {
  sample.period *= periods;
  ++stats_.thinned_samples;
  // Files end between rounds, so each file with such a sample gets a mark, also one whose recorder is killed.
  if (std::exchange(round_has_thinning_mark_, true)) return;
  ByteBuffer mark;
  records::append_thinning_mark(setup_.opened[event].attr, {sample.pid, sample.tid, sample.time, sample.id}, mark);
  delivery_.add_record(event, RecordView(mark.data()));
}

void Pipeline::count_lost(EventId event, RecordView record) {
  const uint64_t count = parse_lost(record).value_or(0);
  if (record.type() == RecordType::lost_samples) {
    discarded_by_pmu_ += count;
  } else if (event == sideband_event()) {
    stats_.lost_sideband += count;
  } else {
    stated_lost_ += count;
  }
  stats_.lost_in_kernel = discarded_by_pmu_ + stated_lost_ - std::min(stated_lost_, stats_.dropped);
}

void Pipeline::add_command_lines(std::span<const records::CommandLine> lines) {
  for (const records::CommandLine& line : lines) {
    // Its exec was left out, so a reader would give it to the program before.
    if (setup_.window != nullptr && line.time > setup_.window->end()) continue;
    ByteBuffer record;
    append_command_line(line, record);
    processes_->machine.apply(RecordView(record.data()), 0);
    delivery_.add_own_record(RecordView(record.data()));
  }
}

void Pipeline::follow_threads(RecordView record) {
  if (record.type() == RecordType::comm) {
    const auto comm = parse_comm(record);
    if (comm) threads_[comm->tid] = comm->pid;
    if (!comm || !comm->is_exec) return;
    processes_->files.process_replaced(comm->pid);
    if (comm->pid == setup_.entering_pid && !sampled_from_)
      sampled_from_ = ring_record_time(record) + setup_.unsampled_start;
    return;
  }
  if (record.type() != RecordType::fork && record.type() != RecordType::exit) return;
  const auto task = parse_task(record);
  if (!task) return;

  if (record.type() == RecordType::fork) {
    threads_[task->tid] = task->pid;
    return;
  }
  threads_.erase(task->tid);
  duplicates_.forget(task->tid);
  if (task->tid == task->pid) processes_->files.process_replaced(task->pid);
}

}  // namespace scorch::capture
