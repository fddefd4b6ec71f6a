#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <tuple>

#include "code/elf/elf_file.h"

namespace scorch::store {

/// What the file system says about an open file.
struct FileFacts {
  Inode inode;
  uint64_t size = 0;
  /// Nanoseconds since 1970.
  uint64_t modified_at = 0;
  /// Overlayfs and btrfs show `stat` another device than the one in a mapping record.
  bool device_is_virtual = false;

  /// Whether this is the file that the kernel named `recorded` in a mapping.
  bool has_inode(const Inode& recorded) const;
  bool is_on_device_of(const Inode& recorded) const {
    return inode.major == recorded.major && inode.minor == recorded.minor;
  }
};

struct OpenedFile {
  const elf::ElfFile* elf = nullptr;
  FileFacts facts;
};

/// Owns ELF files, and maps each only once whatever paths lead to it. Any thread may call it.
class FilePool {
 public:
  /// `path` is not trusted. `shown_path` becomes the file's own, for messages and for finding its neighbours.
  Result<OpenedFile> open(const std::string& path, const std::string& shown_path);
  Result<OpenedFile> open(const std::string& path) { return open(path, path); }

 private:
  std::mutex mutex_;
  std::map<std::tuple<Inode, uint64_t, uint64_t>, std::unique_ptr<elf::ElfFile>> files_;
  /// Files that were overwritten on disk. They stay mapped, because callers may still hold pointers to them.
  std::vector<std::unique_ptr<elf::ElfFile>> overwritten_;
};

}  // namespace scorch::store
