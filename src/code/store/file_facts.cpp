#include "code/store/file_facts.h"

#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <array>
#include <cerrno>

namespace scorch::store {
namespace {

/// Distinguishes files that had the same inode number at different times. 0 if the file system does not report it.
uint32_t inode_generation(int descriptor) {
  // The request is declared with a long, and file systems write an int at its start.
  std::array<uint32_t, 2> generation{};
  return ioctl(descriptor, FS_IOC_GETVERSION, generation.data()) == 0 ? generation[0] : 0;
}

uint64_t nanoseconds_of(const timespec& time) {
  return static_cast<uint64_t>(std::max<int64_t>(time.tv_sec, 0)) * 1'000'000'000 + static_cast<uint64_t>(time.tv_nsec);
}

}  // namespace

FileFacts facts_of(const struct stat& status) {
  return {.inode = {.major = major(status.st_dev), .minor = minor(status.st_dev), .number = status.st_ino},
          .size = static_cast<uint64_t>(status.st_size),
          .modified_at = nanoseconds_of(status.st_mtim),
          .changed_at = nanoseconds_of(status.st_ctim)};
}

Result<FileFacts> examine_file(int descriptor, const std::string& path) {
  struct stat status {};
  struct statfs system {};
  if (fstat(descriptor, &status) != 0 || fstatfs(descriptor, &system) != 0) {
    return fail_system(errno, "cannot examine {}", path);
  }
  const auto type = static_cast<uint32_t>(system.f_type);
  FileFacts facts = facts_of(status);
  facts.inode.generation = inode_generation(descriptor);
  facts.device_is_virtual = type == OVERLAYFS_SUPER_MAGIC || type == BTRFS_SUPER_MAGIC;
  return facts;
}

bool FileFacts::has_inode(const Inode& recorded) const {
  // Overlayfs may put the number of a layer in the top bits.
  const uint64_t compared_bits = device_is_virtual ? (uint64_t{1} << 32) - 1 : UINT64_MAX;
  if (((inode.number ^ recorded.number) & compared_bits) != 0) return false;
  // A matching generation outweighs the device, whose number can change at a reboot.
  const uint64_t generation = with_version(recorded, 0).generation;
  if (inode.generation != 0 && generation != 0) return inode.generation == generation;
  return device_is_virtual || is_on_device_of(recorded);
}

uint32_t FileFacts::version() const {
  // Recordings store the result, so this formula must stay as it is.
  constexpr uint64_t multiplier = 0x9e3779b97f4a7c15;
  const auto hash = static_cast<uint32_t>((changed_at * multiplier + size) * multiplier >> 32);
  return std::max(hash, unknown_version + 1);
}

}  // namespace scorch::store
