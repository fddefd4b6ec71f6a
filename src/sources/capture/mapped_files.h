#pragma once

#include "base/hash_map.h"
#include "code/process/machine.h"
#include "code/store/binary_store.h"
#include "perf/records/sideband.h"

namespace scorch::capture {

/// Opens mapped files while their process lives. Afterwards a file in a container, or a deleted one, is out of reach.
/// Used by one thread.
class MappedFiles {
 public:
  explicit MappedFiles(store::BinaryStore& binaries) : binaries_(binaries) {}

  /// Holds the code files that `records` map, and writes their build ids into those records that have none.
  void hold_and_identify(std::span<uint8_t> records);

  /// The same for one mapping. Returns its build id.
  BuildId hold(const records::Mmap& mmap);

  /// After `machine` has taken in the mapping: keeps the name files of a process that generates code within reach.
  void hold_jit_files(records::RecordView record, const process::Machine& machine);
  void process_replaced(Pid pid) { jit_processes_.erase(pid); }

 private:
  store::BinaryStore& binaries_;
  HashSet<Pid> jit_processes_;
};

}  // namespace scorch::capture
