// The rings through which the kernel tells of forks, exits and context switches. Used by one thread.
//
// A ring has room for one writer at a time. Forks, renames and switches are written on the CPU where they happen, so
// they share a ring per CPU. Exit counts are written from any CPU, under a lock of their event, so each descriptor
// has a ring to itself.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "perf/kernel/ring.h"
#include "sources/counting/task_ledger.h"

namespace scorch::counting {

/// Gives `attr` the clock and the record layout that all events here share.
void use_task_record_layout(perf_event_attr& attr);

/// Counts nothing, and needs the least privilege that there is.
kernel::EventSpec silent_event();

class TaskRings {
 public:
  /// Follows the forks and renames of a thread and its descendants. A second call for it does nothing.
  Result<> watch_thread(const kernel::Placement& thread);

  /// Collects the counts that the inherited copies of `descriptor` leave behind.
  Result<> collect_exits(int descriptor, const kernel::Placement& place, size_t request);

  /// Collects the samples of a context-switch event whose group goes on with `requests`.
  Result<> collect_switches(int leader, const kernel::Placement& place, std::vector<size_t> requests);

  /// The notes up to `until`, in time order; later ones are kept. If `until` has passed, every note that caused one
  /// of these is among them or came earlier.
  std::vector<TaskNote> drain(Timestamp until);

  /// Whether a ring has been full, so that notes are missing.
  bool overflowed() const { return overflowed_; }

 private:
  struct ExitRing {
    kernel::Ring ring;
    size_t request;
    kernel::Placement place;
  };
  struct SwitchGroup {
    kernel::Placement place;
    std::vector<size_t> requests;
  };

  Result<> send_to_cpu_ring(int descriptor, int cpu);
  void take_task_record(records::RecordView record);
  void take_switch(records::RecordView record);
  void take_exit(records::RecordView record, const ExitRing& source);

  std::vector<FileDescriptor> helpers_;
  std::set<Pid> watched_;
  std::map<int, kernel::Ring> cpu_rings_;
  std::vector<ExitRing> exit_rings_;
  std::map<uint64_t, SwitchGroup> switch_groups_by_id_;
  std::vector<TaskNote> notes_;
  bool overflowed_ = false;
};

}  // namespace scorch::counting
