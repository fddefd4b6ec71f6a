#include "sources/capture/pipeline.h"

#include <algorithm>

#include "code/unwind/call_chain.h"
#include "perf/records/heap.h"
#include "perf/records/sideband.h"
#include "sources/capture/bpf_plan.h"
#include "sources/capture/heap_reader.h"
#include "sources/capture/ring_layout.h"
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
      processes_(std::make_unique<ProcessFollower>(binaries)),
      delivery_(setup_.delivered, sink, stats_, setup_.runtimes != nullptr ? &setup_.runtimes->codes() : nullptr),
      transforms_(std::move(setup_.transforms), delivery_) {
  start_unwinders();
  if (setup_.entering_pid) rewriter_->expect_exec_of(*setup_.entering_pid);
}

void Pipeline::start_unwinders() {
  rewriter_ = std::make_unique<StackRewriter>(processes_->machine(), processes_->rules(), host_architecture);
  if (setup_.unwinding_threads < 2) return;
  helpers_ = std::make_unique<ParallelUnwinder>(setup_.opened, setup_.delivered, processes_->machine(),
                                                processes_->rules(), setup_.unwinding_threads);
}

void Pipeline::hold_files(std::span<uint8_t> records) {
  processes_->files().hold_and_identify(records);
  if (setup_.runtimes != nullptr) setup_.runtimes->look_ahead(records, processes_->files().binaries());
}

void Pipeline::update_stats() {
  transforms_.add_to(stats_);
  if (setup_.runtimes != nullptr) setup_.runtimes->add_to(stats_);
}

void Pipeline::add_existing(ByteBuffer records) {
  hold_files(records);
  std::vector<RecordView> in_order;
  for (const RecordView record : records::RecordRange(records)) {
    in_order.push_back(record);
  }
  add_in_order(in_order);
}

std::vector<ByteBuffer> Pipeline::add_round(Round round) {
  stats_.shortened_stacks += round.shortened_stacks;
  stats_.dropped += round.dropped_samples;
  // Mapped files are opened now and not in their turn: by then a short process may have gone, and its container too.
  hold_files(round.records);
  round.sample_buffers.insert(round.sample_buffers.begin(), std::move(round.records));
  add_in_order(sorter_.add_round(std::move(round.sample_buffers)));
  add_command_lines(round.command_lines);
  update_stats();
  round_has_thinning_mark_ = false;
  processes_->end_round(now_);
  if (setup_.runtimes != nullptr) setup_.runtimes->forget_before(now_);
  return sorter_.take_spent_buffers();
}

void Pipeline::finish(Timestamp end, uint64_t lost_by_counters) {
  add_in_order(sorter_.add_round({}));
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
  const ByteBuffer state = processes_->restated(setup_.delivered[EventId{}].attr);
  for (const RecordView record : records::RecordRange(state)) {
    sink.add(record);
  }
}

void Pipeline::renew(store::BinaryStore& binaries) {
  auto next = std::make_unique<ProcessFollower>(binaries, *processes_, setup_.delivered[EventId{}].attr);
  // The unwinders refer to the earlier follower, so that outlives them.
  processes_.swap(next);
  start_unwinders();
}

/// Mappings and threads from before the window still hold inside it, and a loss is reported later than it happens.
bool Pipeline::is_outside_window(RecordView record) const {
  if (setup_.window == nullptr) return false;
  if (record.type() == RecordType::lost || record.type() == RecordType::lost_samples) return false;
  const Timestamp time = ring_record_time(record);
  return time > setup_.window->end() || (record.type() == RecordType::sample && time < setup_.window->start());
}

EventId Pipeline::event_of(RecordView record) const {
  return setup_.opened.owner_of_id(ring_record_id(record)).value_or(sideband_event());
}

void Pipeline::add_in_order(std::span<const RecordView> records) {
  ordered_.clear();
  added_mappings_.clear();
  for (const RecordView record : records) {
    follow_processes(record);
  }
  if (helpers_) helpers_->unwind(ordered_);
  for (size_t position = 0; position < ordered_.size(); ++position) {
    if (helpers_) unwound_ = helpers_->stack_at(position);
    add(ordered_[position]);
    if (uses_up_pieces(ordered_[position])) pieces_.clear();
  }
  pieces_.clear();
}

void Pipeline::follow_processes(RecordView record) {
  ordered_.push_back(record);
  if (!process::Machine::tracks(record.type()) || is_outside_window(record)) return;
  ByteBuffer added = processes_->follow(record, setup_.opened[event_of(record)].attr);
  if (!added.empty()) follow_processes(RecordView(added_mappings_.emplace_back(std::move(added)).data()));
}

void Pipeline::add(RecordView record) {
  if (record.type() == stack_piece_type) return pieces_.add(record);
  now_ = std::max(now_, ring_record_time(record));
  if (setup_.window != nullptr) now_ = std::min(now_, setup_.window->end());
  const EventId event = event_of(record);
  if (record.type() == RecordType::sample) return take_sample(event, record);
  if (record.type() == RecordType::lost && event != sideband_event()) return take_lost_samples(event, record);
  if (is_outside_window(record)) return;
  if (record.type() == wait_notice_type) return take_wait_notice(event, record);
  if (record.type() == heap_release_type) return take_heap_release(record);
  add_inside_window(event, record);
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
  note_exec_or_exit(record);
  if (record.type() == RecordType::lost || record.type() == RecordType::lost_samples) count_lost(event, record);
  if (record.type() == RecordType::throttle) ++stats_.throttles;
  if (setup_.runtimes != nullptr) setup_.runtimes->follow(record, processes_->files().binaries());
  if (!transforms_.take_record(event, record)) delivery_.add_record(event, record);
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
  ParallelUnwinder::Stack stack;
  if (unwound_ && copied.generated_code == nullptr && !rewriter_->expects_exec_of(sample.pid)) {
    stack = *unwound_;
    sample.callchain = Words(stack.chain);
  } else {
    stack.end = rewriter_->rewrite(attr, sample, {}, copied);
    stack.stack_pointers = stack_pointers_;
  }
  if (has_runtime) setup_.runtimes->insert_into(sample, {stack.stack_pointers, runtime_frames});
  return stack.end;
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
    processes_->machine().apply(RecordView(record.data()), 0);
    delivery_.add_own_record(RecordView(record.data()));
  }
}

void Pipeline::note_exec_or_exit(RecordView record) {
  if (record.type() == RecordType::exit) {
    if (const auto task = parse_task(record)) duplicates_.forget(task->tid);
  } else if (record.type() == RecordType::comm && !sampled_from_) {
    const auto comm = parse_comm(record);
    if (comm && comm->is_exec && comm->pid == setup_.entering_pid) {
      sampled_from_ = ring_record_time(record) + setup_.unsampled_start;
    }
  }
}

}  // namespace scorch::capture
