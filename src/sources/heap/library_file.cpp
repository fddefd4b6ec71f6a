#include "sources/heap/library_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <vector>

#include "base/file.h"

extern "C" const char scorch_preload_start[], scorch_preload_end[];

namespace scorch::heap {
namespace {

std::vector<std::string> cache_folders() {
  std::vector<std::string> folders;
  const auto add = [&](const char* variable, std::string_view below) {
    const char* value = std::getenv(variable);
    if (value != nullptr && *value == '/') folders.push_back(fmt::format("{}/{}", value, below));
  };
  add("XDG_CACHE_HOME", "scorch");
  // Root's programs often go on as another user, who cannot look into root's home.
  if (geteuid() == 0) folders.emplace_back("/var/cache/scorch");
  if (geteuid() != 0) add("HOME", ".cache/scorch");
  folders.push_back(fmt::format("/var/tmp/scorch-{}", geteuid()));
  return folders;
}

/// Whoever can write there decides what the profiled program runs.
bool prepare_folder(const std::string& folder) {
  // LD_PRELOAD is a list with these separators.
  if (folder.find_first_of(" :") != std::string::npos) return false;
  std::error_code ignored;
  std::filesystem::create_directory(std::filesystem::path(folder).parent_path(), ignored);
  if (mkdir(folder.c_str(), 0755) == 0) chmod(folder.c_str(), 0755);
  struct stat facts {};
  struct statvfs system {};
  return lstat(folder.c_str(), &facts) == 0 && S_ISDIR(facts.st_mode) && facts.st_uid == geteuid() &&
         (facts.st_mode & (S_IWGRP | S_IWOTH)) == 0 && statvfs(folder.c_str(), &system) == 0 &&
         (system.f_flag & ST_NOEXEC) == 0;
}

/// Another scorch may be doing the same, so the file gets its name only when it is whole.
bool write_library(const std::string& path, std::string_view contents) {
  std::string draft = path + ".XXXXXX";
  const FileDescriptor file(mkostemp(draft.data(), O_CLOEXEC));
  if (!file) return false;
  if (write_all(file.get(), as_bytes(contents)) && fchmod(file.get(), 0644) == 0 &&
      rename(draft.c_str(), path.c_str()) == 0) {
    return true;
  }
  unlink(draft.c_str());
  return false;
}

}  // namespace

Result<std::string> install_library() {
  const std::string_view contents(scorch_preload_start, scorch_preload_end);
  for (const std::string& folder : cache_folders()) {
    if (!prepare_folder(folder)) continue;
    std::string path = fmt::format("{}/scorch-alloc-{:08x}.so", folder, std::hash<std::string_view>()(contents) >> 32);
    if (read_file(path).value_or("") == contents || write_library(path, contents)) return path;
  }
  return fail("--alloc needs a folder of your own from which a library may run. Name one with XDG_CACHE_HOME.");
}

}  // namespace scorch::heap
