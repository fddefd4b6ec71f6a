#include "sources/capture/blocked_thread_reader.h"

#include <algorithm>
#include <cerrno>

#include "perf/kernel/blocked_thread.h"
#include "perf/kernel/proc.h"
#include "sources/capture/plan.h"
#include "sources/capture/sleeper_kind.h"
#include "sources/capture/stack_piece.h"

namespace scorch::capture {
namespace {

/// The pipeline's clock goes by its records, and must also move while the target is silent.
constexpr Nanoseconds longest_silence = 50'000'000;
/// Of one pass. Where more threads than this fall asleep in each, those that came last go without stacks.
constexpr size_t most_sleepers = 512;

}  // namespace

void BlockedThreadReader::start(std::vector<Sleeper> existing) {
  thread_ = std::thread(&BlockedThreadReader::run, this, std::move(existing));
}

void BlockedThreadReader::stop() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  stopping_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void BlockedThreadReader::run(std::vector<Sleeper> sleepers) {
  // It so takes at most a fifth of a CPU.
  constexpr Nanoseconds rest_per_work = 4;
  for (Timestamp began = kernel::event_time_now();;) {
    for (const Sleeper& sleeper : sleepers) {
      if (!is_stopping_) read(sleeper);
    }
    const std::chrono::nanoseconds rest(std::max(setup_.pause, rest_per_work * (kernel::event_time_now() - began)));
    {
      std::unique_lock lock(mutex_);
      if (stopping_.wait_for(lock, rest, [this] { return is_stopping_.load(); })) return;
    }
    began = kernel::event_time_now();
    sleepers = setup_.find(began);
    std::ranges::sort(sleepers, {}, &Sleeper::since);
    sleepers.resize(std::min(sleepers.size(), most_sleepers));
  }
}

void BlockedThreadReader::read(const Sleeper& sleeper) {
  WaitNotice notice{.message = {.type = SCORCH_MESSAGE_SIGHTED,
                                .pid = static_cast<uint32_t>(sleeper.pid),
                                .tid = static_cast<uint32_t>(sleeper.tid),
                                .clock = {.since = sleeper.since, .left_at = sleeper.since, .state = SCORCH_BLOCKED}}};
  const Result<kernel::BlockedThread> blocked =
      kernel::read_blocked_thread(sleeper.pid, sleeper.tid, setup_.largest_stack);
  Bytes stack;
  if (blocked) {
    notice.message.detail = raw(kind_of_sleeper(sleeper.pid, *blocked));
    stack = blocked->stack;
    if (!stack.empty()) notice = {notice.message, blocked->stack_pointer, blocked->instruction};
    if (!stack.empty() && setup_.runtimes != nullptr) setup_.runtimes->read_now({sleeper.pid, sleeper.tid});
  } else {
    const int code = blocked.error().system_code;
    if (code == EPERM || code == EACCES) ++refusals_;
    // Anyone may see the state.
    const std::optional<kernel::ThreadStatus> status = kernel::Proc().status(sleeper.tid);
    if (!status || status->is_zombie) return;
    if (status->is_runnable || code == EBUSY) notice.message.clock.state = SCORCH_RUNNING;
  }
  // The time is taken under the lock, so that no notice is older than a drain that missed it.
  const std::lock_guard lock(mutex_);
  append_notice(notice, stack, kernel::event_time_now(), notices_);
}

void BlockedThreadReader::append_notice(const WaitNotice& notice, Bytes stack, Timestamp time, ByteBuffer& out) const {
  const perf_event_attr layout = stack_piece_spec().attr;
  const records::SampleId id{.pid = static_cast<Pid>(notice.message.pid),
                             .tid = static_cast<Pid>(notice.message.tid),
                             .time = time,
                             .id = setup_.event_id};
  append_stack_pieces(notice.stack_pointer, stack, layout, id, out);
  const size_t start = records::begin_record(wait_notice_type, 0, out);
  ByteWriter(out).write(notice);
  records::end_record(start, layout, id, out);
}

void BlockedThreadReader::drain(records::RecordSink& sink) {
  draining_.clear();
  {
    const std::lock_guard lock(mutex_);
    if (const Timestamp now = kernel::event_time_now(); now - last_notice_at_ >= longest_silence) {
      append_notice({}, {}, last_notice_at_ = now, notices_);
    }
    std::swap(draining_, notices_);
  }
  for (const records::RecordView record : records::RecordRange(draining_)) {
    sink.add(record);
  }
}

}  // namespace scorch::capture
