#pragma once

#include <sys/stat.h>

#include <string>

#include "base/module.h"
#include "base/result.h"

namespace scorch::store {

/// What the file system says about a file.
struct FileFacts {
  Inode inode;
  uint64_t size = 0;
  /// When it was written, in nanoseconds since 1970. A program can set this, as `cp -p` does.
  uint64_t modified_at = 0;
  /// When it was written, linked, renamed or had its mode changed. No program can set this.
  uint64_t changed_at = 0;
  /// Overlayfs and btrfs show `stat` another device than the one in a mapping record.
  bool device_is_virtual = false;

  /// Whether this is the file that the kernel named `recorded` in a mapping.
  bool has_inode(const Inode& recorded) const;
  bool is_on_device_of(const Inode& recorded) const {
    return inode.major == recorded.major && inode.minor == recorded.minor;
  }
  /// Never 0 or `unknown_version`.
  uint32_t version() const;
};

/// Without the inode's generation and the kind of device, which take a descriptor.
FileFacts facts_of(const struct stat& status);
Result<FileFacts> examine_file(int descriptor, const std::string& path);

/// A file that is overwritten keeps its inode. To tell its builds apart without a build id, the recorder stores a hash
/// of its size and change time in the upper half of the inode's generation, which the kernel leaves 0.
inline uint32_t version_in(const Inode& inode) {
  return static_cast<uint32_t>(inode.generation >> 32);
}
inline Inode with_version(Inode inode, uint32_t version) {
  inode.generation = uint64_t{version} << 32 | (inode.generation & UINT32_MAX);
  return inode;
}
/// The file had been overwritten by the time that the recorder opened it.
inline constexpr uint32_t unknown_version = 1;

}  // namespace scorch::store
