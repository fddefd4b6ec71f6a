#include "sources/capture/wait_transform.h"

#include <algorithm>

#include "sources/capture/ring_layout.h"

namespace scorch::capture {
namespace {

using records::EventKind;
using records::WakerKind;
using Keeping = waits::SwitchTracker::Keeping;

records::Waker waker_in(const scorch_wait_message& message, const records::Sample& sample) {
  if (message.wait.state != SCORCH_BLOCKED || message.detail == SCORCH_WAKER_UNKNOWN) return {};
  if (message.detail == SCORCH_WAKER_FOLLOWED) return {WakerKind::thread, sample.pid, sample.tid, sample.callchain};
  const bool is_kernel = message.detail == SCORCH_WAKER_KERNEL_THREAD;
  return {.kind = is_kernel ? WakerKind::kernel_thread : WakerKind::other_process, .chain = sample.callchain};
}

}  // namespace

WaitTransform::WaitTransform(const records::EventTable& delivered, Setup setup)
    : setup_(std::move(setup)),
      blocked_(output_of(delivered, EventKind::blocked_time)),
      runnable_(output_of(delivered, EventKind::runnable_time)),
      joiner_(
          setup_.kernel_names, [this](EventKind kind, records::Sample& sample) { deliver(kind, sample); },
          setup_.uses_bpf),
      tracker_(joiner_, setup_.samples_switches ? Keeping::long_ones : Keeping::sample) {}

WaitTransform::Output WaitTransform::output_of(const records::EventTable& delivered, EventKind kind) {
  const auto event = std::ranges::find(delivered.all(), kind, &records::Event::kind);
  return {static_cast<EventId>(event - delivered.all().begin()), event->ids.front()};
}

void WaitTransform::deliver(EventKind kind, records::Sample& sample) {
  const Output& output = kind == EventKind::blocked_time ? blocked_ : runnable_;
  sample.id = output.id;
  next_->add_sample(output.event, sample);
}

bool WaitTransform::move_to(Timestamp time, SampleSink& next) {
  next_ = &next;
  if (time < start()) return false;
  if (!std::exchange(has_begun_, true)) {
    tracker_.start_at(start());
    joiner_.watch_for_long_waits(setup_.long_wait, start(), [this](Pid tid) {
      ++long_waits_;
      latest_long_waiter_ = tid;
    });
  }
  joiner_.advance(time);
  joiner_.flush_lasting(time);
  return true;
}

void WaitTransform::add_sample(EventId event, const records::Sample& sample, SampleSink& next) {
  if (event != blocked_.event && event != runnable_.event) return next.add_sample(event, sample);
  if (!move_to(sample.time, next)) return;
  if (sample.raw.size() >= sizeof(scorch_wait_message)) {
    return take_message(load_unaligned<scorch_wait_message>(sample.raw.data()), sample);
  }
  tracker_.add_leaving_stack({sample.pid, sample.tid, sample.cpu}, sample.time, sample.callchain, sample.period);
}

/// Where the BPF program first meets a thread as that gets a CPU, it takes it for runnable since the recording began.
/// If the thread was seen asleep meanwhile, the kernel has left out its wake-up.
scorch_wait WaitTransform::as_sighted(Pid tid, scorch_wait wait) const {
  if (wait.start == start() && joiner_.is_blocked_since(tid, wait.start)) wait.state = SCORCH_BLOCKED;
  return wait;
}

void WaitTransform::take_message(const scorch_wait_message& message, const records::Sample& sample) {
  const waits::Thread thread{static_cast<Pid>(message.pid), static_cast<Pid>(message.tid), sample.cpu};
  if (thread.tid == 0 || thread.pid == setup_.entering_pid) return;
  const scorch_clock& clock = message.clock;
  switch (message.type) {
    case SCORCH_MESSAGE_LEFT:
      joiner_.note_state(thread, clock);
      return joiner_.add_stack(thread, clock.left_at, sample.callchain);
    case SCORCH_MESSAGE_LATE_STACK:
      return joiner_.add_stack(thread, clock.left_at, sample.callchain);
    case SCORCH_MESSAGE_ENDED:
      return joiner_.add_wait(thread, as_sighted(thread.tid, message.wait), waker_in(message, sample));
    case SCORCH_MESSAGE_CLOSED:
      return joiner_.close(thread, clock, message.wait.end);
    default:
      break;
  }
  const bool is_blocked = clock.state == SCORCH_BLOCKED;
  const auto kind = static_cast<records::WaitKind>(message.detail);
  if (!setup_.uses_bpf) return tracker_.add_sighting(thread, clock.since, is_blocked, sample.callchain, kind);
  if (is_blocked && joiner_.note_state(thread, clock) &&
      joiner_.needs_stack(thread.tid, clock.left_at, sample.callchain)) {
    joiner_.add_stack(thread, clock.left_at, sample.callchain, kind);
  }
}

bool WaitTransform::take_record(EventId event, records::RecordView record, SampleSink& next) {
  const bool is_switch = records::is_switch(record.type());
  // `--switch-events` has another event bring the same records for the file.
  if (is_switch && event != runnable_.event) return false;
  if (record.type() == records::RecordType::comm) {
    const std::optional<records::Comm> comm = parse_comm(record);
    if (comm && comm->is_exec && comm->pid == setup_.entering_pid) setup_.entering_pid.reset();
  }
  const records::SampleId id{.pid = ring_record_pid(record),
                             .tid = ring_record_tid(record),
                             .time = ring_record_time(record),
                             .cpu = ring_record_cpu(record)};
  if (move_to(id.time, next) && !setup_.uses_bpf) tracker_.add_record(record, id);
  return is_switch;
}

void WaitTransform::flush(Timestamp now, SampleSink& next) {
  if (move_to(now, next)) joiner_.flush(now);
}

void WaitTransform::finish(Timestamp end, SampleSink& next) {
  if (!move_to(end, next)) return;
  tracker_.finish(end);
  joiner_.flush(end);
}

void WaitTransform::add_to(CaptureStats& stats) const {
  stats.long_waits = long_waits_;
  stats.latest_long_waiter = latest_long_waiter_;
}

}  // namespace scorch::capture
