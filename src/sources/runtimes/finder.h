// Which processes run a runtime.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "base/hash_map.h"
#include "code/store/binary_store.h"
#include "perf/records/sideband.h"
#include "sources/runtimes/runtime.h"

namespace scorch::runtimes {

/// A runtime as one process has loaded it.
struct Instance {
  std::shared_ptr<Runtime> runtime;
  /// As in `Thread`.
  uint64_t load_bias = 0;
};

/// Looks into each mapped file once. Used by one thread.
class Finder {
 public:
  /// `codes` must outlive the runtimes that are found.
  explicit Finder(CodeTable& codes) : codes_(codes) {}

  /// `binaries` holds the file of `module`, whose code `mmap` maps.
  std::optional<Instance> find(const Module& module, const records::Mmap& mmap, store::BinaryStore& binaries);
  /// One sentence for each runtime whose version is not known.
  const std::set<std::string>& warnings() const { return warnings_; }

 private:
  struct KnownFile {
    /// Null for most files.
    std::shared_ptr<Runtime> runtime;
    /// The link-time address of its code, minus the code's offset in the file.
    uint64_t code_shift = 0;
  };

  KnownFile examine(const elf::ElfFile& file, std::string_view path);

  CodeTable& codes_;
  std::map<std::tuple<std::string, BuildId, Inode>, KnownFile> files_;
  std::set<std::string> warnings_;
};

/// The runtime of each process, as of the latest record.
class ProcessTable {
 public:
  void add(Pid pid, Instance instance) { processes_[pid] = std::move(instance); }
  /// Takes in a fork, an exec or an exit, and ignores any other record.
  void follow(records::RecordView record);

  /// Null if it has none. Valid until the next change.
  const Instance* find(Pid pid) const {
    const auto process = processes_.find(pid);
    return process != processes_.end() ? &process->second : nullptr;
  }
  bool empty() const { return processes_.empty(); }

 private:
  void note_exit(Pid pid, Pid tid);

  HashMap<Pid, Instance> processes_;
  /// Those whose main thread has exited before the others.
  HashSet<Pid> leaderless_;
};

}  // namespace scorch::runtimes
