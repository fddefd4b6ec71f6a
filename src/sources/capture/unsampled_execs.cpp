#include "sources/capture/unsampled_execs.h"

#include "perf/records/sideband.h"

namespace scorch::capture {

void UnsampledExecs::add(records::RecordView record) {
  constexpr size_t most_programs = 8;
  if (record.type() == records::RecordType::comm) {
    const auto comm = parse_comm(record);
    if (comm && comm->is_exec) starting_[comm->pid] = comm->name;
  }
  if (starting_.empty()) return;

  if (record.type() == records::RecordType::mmap2) {
    if (const auto mmap = parse_mmap(record)) starting_.erase(mmap->pid);
  } else if (record.type() == records::RecordType::exit) {
    const auto task = parse_task(record);
    const auto process = task ? starting_.find(task->tid) : starting_.end();
    if (process == starting_.end()) return;
    if (programs_.size() < most_programs) programs_.insert(process->second);
    starting_.erase(process);
  }
}

}  // namespace scorch::capture
