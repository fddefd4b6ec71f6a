#include "sources/ingest/timeline/foreign_waits.h"

#include <algorithm>

#include "perf/file/tracing_data.h"

namespace scorch::ingest {
namespace {

using records::WakerKind;

/// Every tracepoint's raw data starts with two bytes of its id and one of these flags.
constexpr size_t trace_flags_offset = 2;
constexpr uint8_t trace_flag_hard_interrupt = 0x08;
/// The higher bits of `prev_state` only say that the thread was preempted.
constexpr uint32_t sleeping_states = 0xff;

bool is_tracepoint(const records::Event& event, std::string_view name) {
  return event.attr.type == PERF_TYPE_TRACEPOINT && profile::names_event(name, event.name);
}

bool has_tracepoint(const records::EventTable& events, std::string_view name) {
  return std::ranges::any_of(events.all(), [&](const records::Event& event) { return is_tracepoint(event, name); });
}

bool has_switch_records(const records::EventTable& events) {
  return std::ranges::any_of(events.all(), [](const records::Event& event) { return event.attr.context_switch != 0; });
}

}  // namespace

bool ForeignWaits::can_read(const records::EventTable& events) {
  const auto is_timed = [](const records::Event& event) {
    constexpr uint64_t fields = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    return event.attr.sample_id_all != 0 && (event.attr.sample_type & fields) == fields;
  };
  return (has_switch_records(events) || has_tracepoint(events, "sched:sched_switch")) &&
         std::ranges::all_of(events.all(), is_timed) && std::ranges::none_of(events.all(), records::has_wait_notes);
}

ForeignWaits::ForeignWaits(Workspace& workspace, const perfdata::Header& header, TimelineBuilder& builder)
    : workspace_(workspace),
      header_(header),
      resolver_(workspace),
      layout_(waits::wait_event(records::EventKind::blocked_time)),
      joiner_([this](uint64_t address) { return kernel_function_at(address); },
              [this, &builder](records::EventKind kind, records::Sample& sample) {
                builder.add_wait({.period = sample.period, .attr = &layout_.attr, .fields = sample},
                                 kind == records::EventKind::blocked_time);
              },
              false),
      tracker_(joiner_, waits::SwitchTracker::Keeping::all) {}

std::string_view ForeignWaits::kernel_function_at(uint64_t address) const {
  const RuntimeAddress at{address};
  const CodeAddress code = workspace_.machine.kernel_space().find(at, now_).locate(at);
  if (code.module == ModuleId::unknown) return {};
  const auto symbol = workspace_.symbolizer.names_for(workspace_.machine.modules()[code.module]).symbol_at(code);
  return symbol ? symbol->name : std::string_view();
}

ForeignWaits::Source ForeignWaits::describe(const records::Event& event) const {
  const records::EventTable& events = header_.events;
  if (event.attr.type == PERF_TYPE_SOFTWARE && event.attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES) {
    return {Role::leaving_stack};
  }
  const bool is_switch = is_tracepoint(event, "sched:sched_switch");
  if (is_switch && has_switch_records(events)) return {Role::leaving_stack};
  // Only sched_waking is sure to run in the thread that wakes.
  const bool wakes = is_tracepoint(event, "sched:sched_waking") ||
                     (is_tracepoint(event, "sched:sched_wakeup") && !has_tracepoint(events, "sched:sched_waking"));
  if (!is_switch && !wakes) return {};

  const perfdata::TracingData formats = perfdata::parse_tracing_data(header_.features.tracing_data);
  const std::optional<size_t> tid = formats.field_offset(event.attr.config, is_switch ? "next_pid" : "pid");
  const std::optional<size_t> state = is_switch ? formats.field_offset(event.attr.config, "prev_state") : 0;
  if (!tid || !state || header_.features.byte_swapped) return {};
  return {is_switch ? Role::switch_trace : Role::wake_trace, *tid, *state};
}

const ForeignWaits::Source& ForeignWaits::source_of(EventId event) {
  const auto [entry, is_new] = sources_.try_emplace(event);
  if (is_new) entry->second = describe(header_.events[event]);
  return entry->second;
}

void ForeignWaits::move_to(Timestamp time) {
  if (now_ == 0) tracker_.start_at(time);
  now_ = std::max(now_, time);
}

void ForeignWaits::add_record(const OrderedRecord& item) {
  const records::RecordView record = item.record;
  if (!record.from_kernel()) return;
  if (record.type() == records::RecordType::comm) {
    if (const auto comm = parse_comm(record)) pids_[comm->tid] = comm->pid;
  } else if (record.type() == records::RecordType::fork) {
    if (const auto task = parse_task(record)) pids_[task->tid] = task->pid;
  }
  const std::optional<EventId> owner = item.events.owner_of(record);
  if (item.time == 0 || !owner) return;
  move_to(item.time);
  if (const auto id = parse_sample_id(item.events[*owner].attr, record)) tracker_.add_record(record, *id);
}

std::optional<waits::Thread> ForeignWaits::known_thread(const ParsedSample& sample, size_t offset) const {
  ByteCursor cursor(sample.fields.raw);
  cursor.seek(offset);
  const auto known = pids_.find(cursor.i32());
  if (!cursor.ok() || known == pids_.end()) return std::nullopt;
  return waits::Thread{known->second, known->first, sample.fields.cpu};
}

Words ForeignWaits::chain_of(const ParsedSample& sample) {
  resolver_.select(sample);
  const unwind::CallChain chain = resolver_.chain_of(sample);
  chain_.clear();
  for (size_t index = 0; index < chain.words.size(); ++index) {
    chain_.push_back(chain.words[index]);
  }
  records::mark_end(chain_, chain.end);
  return Words(std::span<const uint64_t>(chain_));
}

void ForeignWaits::add_sample(const ParsedSample& sample) {
  const records::Sample& fields = sample.fields;
  move_to(fields.time);
  const Source& source = source_of(sample.event);
  const waits::Thread thread{fields.pid, fields.tid, fields.cpu};
  if (source.role == Role::none) return;
  if (source.role == Role::wake_trace) {
    const std::optional<waits::Thread> woken = known_thread(sample, source.other_tid);
    if (!woken) return;
    ByteCursor flags(fields.raw);
    flags.seek(trace_flags_offset);
    const bool is_interrupt = fields.tid == 0 || (flags.u8() & trace_flag_hard_interrupt) != 0;
    return tracker_.wake(
        *woken, fields.time,
        {is_interrupt ? WakerKind::interrupt : WakerKind::thread, fields.pid, fields.tid, chain_of(sample)});
  }

  if (fields.tid > 0) tracker_.add_leaving_stack(thread, fields.time, chain_of(sample), 1);
  if (source.role != Role::switch_trace) return;
  ByteCursor cursor(fields.raw);
  cursor.seek(source.previous_state);
  const bool is_preempted = (cursor.u32() & sleeping_states) == 0;
  if (cursor.ok()) tracker_.leave_cpu(thread, fields.time, is_preempted);
  if (const auto next = known_thread(sample, source.other_tid)) tracker_.enter_cpu(*next, fields.time);
}

}  // namespace scorch::ingest
