#include "sources/capture/process_follower.h"

#include "sources/capture/ring_layout.h"
#include "sources/capture/synthesis.h"

namespace scorch::capture {

using records::RecordType;
using records::RecordView;

ProcessFollower::ProcessFollower(store::BinaryStore& binaries, const ProcessFollower& earlier,
                                 const perf_event_attr& layout)
    : files_(binaries), rules_(binaries), threads_(earlier.threads_), rounds_to_reopen_files_(2) {
  ByteBuffer state = earlier.restated(layout);
  files_.hold_and_identify(state);
  for (const RecordView record : records::RecordRange(state)) {
    machine_.apply(record, 0);
    if (record.type() == RecordType::mmap2) files_.hold_jit_files(record, machine_);
  }
}

ByteBuffer ProcessFollower::follow(RecordView record, const perf_event_attr& attr) {
  if (record.type() != RecordType::mmap2) {
    machine_.apply(record, ring_record_time(record));
    follow_threads(record);
    return {};
  }
  if (rounds_to_reopen_files_ > 0) files_.hold(parse_mmap(record).value_or(records::Mmap{}));
  ByteBuffer moved_code = files_.restore_moved_code(record, machine_, attr);
  machine_.apply(record, ring_record_time(record));
  files_.hold_jit_files(record, machine_);
  return moved_code;
}

void ProcessFollower::follow_threads(RecordView record) {
  if (record.type() == RecordType::comm) {
    const auto comm = parse_comm(record);
    if (comm) threads_[comm->tid] = comm->pid;
    if (comm && comm->is_exec) files_.process_replaced(comm->pid);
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
  if (task->tid == task->pid) files_.process_replaced(task->pid);
}

void ProcessFollower::end_round(Timestamp now) {
  machine_.forget_before(now);
  if (rounds_to_reopen_files_ > 0) --rounds_to_reopen_files_;
}

ByteBuffer ProcessFollower::restated(const perf_event_attr& layout) const {
  ByteBuffer state;
  synthesize_known_state(layout, machine_, threads_, state);
  return state;
}

}  // namespace scorch::capture
