#include "code/store/file_pool.h"

#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>

#include <cerrno>

namespace scorch::store {
namespace {

/// Distinguishes files that had the same inode number at different times. 0 if the file system does not report it.
uint32_t inode_generation(int descriptor) {
  // The request is declared with a long, and file systems write an int at its start.
  std::array<uint32_t, 2> generation{};
  return ioctl(descriptor, FS_IOC_GETVERSION, generation.data()) == 0 ? generation[0] : 0;
}

Result<FileFacts> examine_file(int descriptor, const std::string& path) {
  struct stat status {};
  struct statfs system {};
  if (fstat(descriptor, &status) != 0 || fstatfs(descriptor, &system) != 0) {
    return fail_system(errno, "cannot examine {}", path);
  }
  const auto type = static_cast<uint32_t>(system.f_type);
  return FileFacts{.inode = {.major = major(status.st_dev),
                             .minor = minor(status.st_dev),
                             .number = status.st_ino,
                             .generation = inode_generation(descriptor)},
                   .size = static_cast<uint64_t>(status.st_size),
                   .modified_at = static_cast<uint64_t>(std::max<int64_t>(status.st_mtim.tv_sec, 0)) * 1'000'000'000 +
                                  static_cast<uint64_t>(status.st_mtim.tv_nsec),
                   .device_is_virtual = type == OVERLAYFS_SUPER_MAGIC || type == BTRFS_SUPER_MAGIC};
}

}  // namespace

bool FileFacts::has_inode(const Inode& recorded) const {
  // Overlayfs may put the number of a layer in the top bits.
  const uint64_t compared_bits = device_is_virtual ? (uint64_t{1} << 32) - 1 : UINT64_MAX;
  if (((inode.number ^ recorded.number) & compared_bits) != 0) return false;
  // A matching generation outweighs the device, whose number can change at a reboot.
  if (inode.generation != 0 && recorded.generation != 0) return inode.generation == recorded.generation;
  return device_is_virtual || is_on_device_of(recorded);
}

Result<OpenedFile> FilePool::open(const std::string& path, const std::string& shown_path) {
  SCORCH_ASSIGN(FileDescriptor descriptor, open_regular_file(path));
  SCORCH_ASSIGN(const FileFacts facts, examine_file(descriptor.get(), path));
  const std::tuple key(facts.inode, facts.size, facts.modified_at);

  const std::lock_guard lock(mutex_);
  const auto known = files_.find(key);
  if (known != files_.end()) {
    if (!known->second->was_overwritten()) return OpenedFile{.elf = known->second.get(), .facts = facts};
    overwritten_.push_back(std::move(known->second));
    files_.erase(known);
  }
  SCORCH_ASSIGN(auto file, elf::ElfFile::open(std::move(descriptor), shown_path));
  return OpenedFile{.elf = files_.emplace(key, std::move(file)).first->second.get(), .facts = facts};
}

}  // namespace scorch::store
