#pragma once

#include <map>

#include "code/process/machine.h"
#include "code/unwind/unwinder.h"
#include "sources/capture/mapped_files.h"

namespace scorch::capture {

/// The threads and mappings of a capture, their files and their unwind rules. These grow with all that is seen, so a
/// long capture replaces its follower from time to time. Used by one thread.
class ProcessFollower {
 public:
  explicit ProcessFollower(store::BinaryStore& binaries) : files_(binaries), rules_(binaries) {}
  /// Starts with what is still alive in `earlier`, and holds its files in `binaries`. `layout` is any event's attribute
  /// that has a time in its records.
  ProcessFollower(store::BinaryStore& binaries, const ProcessFollower& earlier, const perf_event_attr& layout);

  /// Takes each record but the samples, in time order and in the ring layout `attr`. Returns a further mapping that
  /// must follow it, or nothing: see `MappedFiles::restore_moved_code`.
  ByteBuffer follow(records::RecordView record, const perf_event_attr& attr);
  /// `now` is the time of the latest record that has been delivered.
  void end_round(Timestamp now);
  /// Records in `layout` for the threads and mappings that exist as of the latest record.
  ByteBuffer restated(const perf_event_attr& layout) const;

  process::Machine& machine() { return machine_; }
  MappedFiles& files() { return files_; }
  unwind::RuleLibrary& rules() { return rules_; }

 private:
  void follow_threads(records::RecordView record);

  process::Machine machine_;
  MappedFiles files_;
  unwind::RuleLibrary rules_;
  /// The process of each live thread.
  std::map<Pid, Pid> threads_;
  /// The sorter may still hold mappings whose files were opened for an earlier follower. For this many rounds, each
  /// mapping's file is opened again.
  int rounds_to_reopen_files_ = 0;
};

}  // namespace scorch::capture
