#pragma once

#include <optional>

#include "base/hash_map.h"
#include "code/process/machine.h"
#include "code/store/binary_store.h"
#include "perf/records/sideband.h"

namespace scorch::capture {

/// Nothing unless it maps a file's code into a process.
std::optional<Module> code_file_of(const records::Mmap& mmap);

/// Opens mapped files while their process lives. Afterwards a file in a container, or a deleted one, is out of reach.
/// Used by one thread.
class MappedFiles {
 public:
  explicit MappedFiles(store::BinaryStore& binaries) : binaries_(binaries) {}

  store::BinaryStore& binaries() const { return binaries_; }

  /// Holds the code files that `records` map, and writes their identities into those records that have no build id.
  /// Also lets go of files that have been deleted, so it must be called regularly, even without records.
  void hold_and_identify(std::span<uint8_t> records);

  /// The same for one mapping. `made_at` is in nanoseconds since 1970.
  store::FileIdentity hold(const records::Mmap& mmap, std::optional<Nanoseconds> made_at = {});

  /// Before `machine` takes in a mapping: if it covers a file's code with a copy of that code, returns a record that
  /// maps the file there again, to follow it. Empty otherwise.
  ByteBuffer restore_moved_code(records::RecordView record, const process::Machine& machine,
                                const perf_event_attr& attr);

  /// After `machine` has taken in the mapping: keeps the name files of a process that generates code within reach.
  void hold_jit_files(records::RecordView record, const process::Machine& machine);
  void process_replaced(Pid pid) { jit_processes_.erase(pid); }

 private:
  /// The code of a file over which a process has mapped other memory.
  struct CoveredCode {
    Pid pid = -1;
    process::Mapping mapping;
  };

  store::BinaryStore& binaries_;
  CoveredCode last_covered_;
  HashSet<Pid> jit_processes_;
};

}  // namespace scorch::capture
