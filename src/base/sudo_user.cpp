#include "base/sudo_user.h"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <thread>
#include <tuple>
#include <vector>

#include "base/file.h"
#include "base/text.h"

namespace scorch {
namespace {

std::optional<uint32_t> id_from_environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? std::nullopt : parse_integer<uint32_t>(value);
}

std::vector<gid_t> groups_of_user(uid_t user, gid_t group) {
  std::vector<char> strings(16 << 10);
  passwd entry{};
  passwd* found = nullptr;
  getpwuid_r(user, &entry, strings.data(), strings.size(), &found);
  int count = 1024;
  std::vector<gid_t> groups(static_cast<size_t>(count));
  if (found == nullptr || getgrouplist(found->pw_name, group, groups.data(), &count) < 0) return {group};
  groups.resize(static_cast<size_t>(count));
  return groups;
}

}  // namespace

std::optional<SudoUser> SudoUser::for_new_file(const std::string& path) {
  const std::optional<uint32_t> user = id_from_environment("SUDO_UID");
  const std::optional<uint32_t> group = id_from_environment("SUDO_GID");
  if (geteuid() != 0 || !user || !group || *user == 0 || *user == UINT32_MAX || *group == UINT32_MAX)
    return std::nullopt;

  struct stat existing {};
  struct stat folder {};
  const bool replaces_foreign_file = lstat(path.c_str(), &existing) == 0 && existing.st_uid != *user;
  if (stat((std::filesystem::path(path).parent_path() / ".").c_str(), &folder) != 0) return std::nullopt;
  if (replaces_foreign_file && (folder.st_mode & S_ISVTX) != 0 && folder.st_uid != *user) return std::nullopt;
  return SudoUser(*user, *group);
}

/// `access` judges by the real ids, with every rule that the kernel has. The raw system calls change those for one
/// thread alone, which then ends; the C library's functions would change them for all.
bool SudoUser::may_create_in(int folder, const std::string& folder_path) const {
  const std::vector<gid_t> groups = groups_of_user(user_, group_);
  bool may = false;
  std::thread([&] {
    may = syscall(SYS_setgroups, groups.size(), groups.data()) == 0 && syscall(SYS_setresgid, group_, -1, -1) == 0 &&
          syscall(SYS_setresuid, user_, -1, -1) == 0 && access(folder_path.c_str(), X_OK) == 0 &&
          faccessat(folder, ".", W_OK | X_OK, 0) == 0;
  }).join();
  return may;
}

void SudoUser::give(int file) const {
  std::error_code unknown;
  const std::filesystem::path path = std::filesystem::read_symlink(fmt::format("/proc/self/fd/{}", file), unknown);
  const Result<FileDescriptor> folder = open_file(path.parent_path(), O_PATH | O_DIRECTORY);
  struct stat own {};
  struct stat named {};
  if (!folder || fstat(file, &own) != 0 || !S_ISREG(own.st_mode) || own.st_nlink != 1 || own.st_uid != 0) return;
  if (fstatat(folder->get(), path.filename().c_str(), &named, AT_SYMLINK_NOFOLLOW) != 0) return;
  if (named.st_dev != own.st_dev || named.st_ino != own.st_ino) return;
  // A file system without owners refuses, and the file is no worse for that.
  if (may_create_in(folder->get(), path.parent_path())) std::ignore = fchown(file, user_, group_);
}

}  // namespace scorch
