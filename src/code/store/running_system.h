// What the running kernel and its processes tell about their binaries.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "code/elf/elf_file.h"

namespace scorch::store {

/// Empty if the kernel does not say.
BuildId running_kernel_build_id();
/// For a loaded module, named as in /sys/module.
BuildId running_module_build_id(std::string_view name);
std::string running_kernel_release();
/// Its LINUX_VERSION_CODE, or 0. Debian calls 6.1.140 "6.1.0-37" and Ubuntu does the like, but the vDSO has the number.
uint32_t running_kernel_version();

/// A copy of the vDSO of this process, or null.
std::unique_ptr<elf::ElfFile> own_vdso();

/// `path` without the " (deleted)" that the kernel appends to an unlinked file.
std::string without_deleted_mark(std::string_view path);

/// The ways through /proc to a file that process `pid` maps at [start, end), most direct first.
std::vector<std::string> mapped_file_paths(Pid pid, const std::string& path, RuntimeAddress start, RuntimeAddress end);
/// Another thread of the process, or -1. Once the main thread has left, /proc shows the process's files only there.
Pid other_thread_of(Pid pid);

/// Remembers processes that run in a container or a chroot. When one has exited, its files can often still be opened
/// through another process with the same root. Any thread may call it.
class ForeignRoots {
 public:
  void note(Pid pid);
  /// Folders under /proc, most recent first.
  std::vector<std::string> folders() const;

 private:
  struct Root {
    std::array<uint64_t, 3> identity{};
    /// The first process seen tends to live longest.
    Pid first = -1;
    Pid last = -1;
  };

  mutable std::mutex mutex_;
  std::vector<Root> roots_;
  Pid last_noted_ = -1;
};

}  // namespace scorch::store
