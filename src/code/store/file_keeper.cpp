#include "code/store/file_keeper.h"

#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/clock.h"
#include "base/text.h"
#include "code/store/running_system.h"

namespace scorch::store {
namespace {

constexpr Nanoseconds one_second = 1'000'000'000;

bool was_written_today(const FileFacts& facts) {
  constexpr Nanoseconds one_day = one_second * 60 * 60 * 24;
  return facts.modified_at + one_day > read_clock(CLOCK_REALTIME);
}

/// Package managers replace a file by renaming another over it, which leaves the old one whole.
bool is_in_package_folder(std::string_view path) {
  constexpr std::array folders = {"/usr/", "/lib/", "/lib64/", "/bin/", "/sbin/", "/nix/store/", "/snap/"};
  return !path.starts_with("/usr/local/") &&
         std::ranges::any_of(folders, [&](const char* folder) { return path.starts_with(folder); });
}

/// The path that a file has now, which the kernel ends with " (deleted)" once it has none.
std::string current_path(const elf::ElfFile& file) {
  const auto page_size = static_cast<uintptr_t>(getpagesize());
  const auto start = reinterpret_cast<uintptr_t>(file.whole_file().data());
  const uintptr_t end = start + (file.whole_file().size() + page_size - 1) / page_size * page_size;
  std::error_code error;
  std::string path = std::filesystem::read_symlink(fmt::format("/proc/self/map_files/{:x}-{:x}", start, end), error);
  if (!error) return path;
  return access(file.path().c_str(), F_OK) == 0 ? file.path() : file.path() + " (deleted)";
}

bool is_mapped_by(Pid pid, const FileFacts& facts) {
  const std::string maps = read_file(fmt::format("/proc/{}/maps", pid)).value_or("");
  return maps.find(fmt::format(" {} ", facts.inode.number)) != std::string::npos;
}

/// Whether the file system could take the file ten more times. False if that cannot be found out.
bool has_ample_room(const std::string& path, const FileFacts& facts) {
  for (std::filesystem::path folder = path; folder.has_relative_path();) {
    folder = folder.parent_path();
    struct stat status {};
    struct statvfs system {};
    if (stat(folder.c_str(), &status) != 0) continue;
    return facts.is_on_device_of(facts_of(status).inode) && statvfs(folder.c_str(), &system) == 0 &&
           system.f_bavail * system.f_frsize / 10 > facts.size;
  }
  return false;
}

}  // namespace

void FileKeeper::watch(const elf::ElfFile& file, const FileFacts& facts) {
  const bool is_packaged = is_in_package_folder(file.path()) && !was_written_today(facts);
  const std::lock_guard lock(mutex_);
  open_files_[&file] = {.file = &file, .facts = facts, .is_packaged = is_packaged};
}

void FileKeeper::protect(const elf::ElfFile& file, Pid pid) {
  const std::lock_guard lock(mutex_);
  const auto found = open_files_.find(&file);
  if (found == open_files_.end()) return;
  WatchedFile& watched = found->second;
  const bool is_first = std::exchange(watched.pid, pid) < 0;
  if (watched.is_packaged) return;
  watched.mapped_at = read_clock(CLOCK_MONOTONIC);
  watched.next_check = 0;

  const uint64_t file_limit = was_written_today(watched.facts) ? budget_.recent_file : budget_.older_file;
  if (is_first && copy_parts(watched, budget_.precautions, file_limit)) {
    file.close_file();
    open_files_.erase(found);
  }
}

bool FileKeeper::copy_parts(WatchedFile& watched, uint64_t limit, uint64_t file_limit) {
  for (; watched.copied_parts < elf::file_parts.size(); ++watched.copied_parts) {
    const elf::FilePart part = elf::file_parts[watched.copied_parts];
    const uint64_t size = watched.file->memory_for(part);
    const uint64_t part_limit = part == elf::FilePart::names ? limit : std::min(limit, budget_.beyond_names);
    const bool fits = size == 0 || (size <= file_limit && copied_bytes_ + size <= part_limit);
    if (!fits || !watched.file->copy_to_memory(part)) return false;
    copied_bytes_ += size;
    file_limit -= size;
  }
  return true;
}

bool FileKeeper::close_if_overwritten(const WatchedFile& watched, const std::string& path) {
  const elf::ElfFile& file = *watched.file;
  bool overwritten = file.was_overwritten();
  // Without a build id, two builds can have the same headers.
  for (const std::string& root : {std::string(), fmt::format("/proc/{}/root", watched.pid)}) {
    struct stat status {};
    if (overwritten || !file.build_id().empty() || stat((root + path).c_str(), &status) != 0) continue;
    const FileFacts now = facts_of(status);
    if (now.inode.number != watched.facts.inode.number || !now.is_on_device_of(watched.facts.inode)) continue;
    // A new change time alone may be from a rename, which is not worth the loss of all names.
    overwritten = now.size != watched.facts.size || now.modified_at != watched.facts.modified_at ||
                  (watched.copied_parts > 0 && now.changed_at != watched.facts.changed_at);
    break;
  }
  if (!overwritten) return false;
  file.close_file();
  if (watched.copied_parts == 0) losses_[&file] = fail("{} was overwritten", file.path()).value();
  return true;
}

bool FileKeeper::close_if_changed(WatchedFile& watched) {
  const std::string marked_path = current_path(*watched.file);
  const std::string path = without_deleted_mark(marked_path);
  if (close_if_overwritten(watched, path)) return true;
  if (path == marked_path) return false;

  uint64_t missing_bytes = 0;
  for (const elf::FilePart part : std::span(elf::file_parts).subspan(watched.copied_parts)) {
    missing_bytes += watched.file->memory_for(part);
  }
  // A large file stays open for as long as that harms nobody: a process that maps it keeps its space anyway.
  const bool is_large = missing_bytes > budget_.recent_file || copied_bytes_ + missing_bytes > budget_.beyond_names;
  if (is_large && (has_ample_room(path, watched.facts) || is_mapped_by(watched.pid, watched.facts))) return false;

  // The job may need the space of a large file at once, and would not get it while all the lines were being copied.
  const uint64_t names_bytes = watched.copied_parts == 0 ? watched.file->memory_for(elf::FilePart::names) : 0;
  copy_parts(watched, budget_.total, is_large ? names_bytes + budget_.older_file : UINT64_MAX);
  watched.file->close_file();
  if (watched.copied_parts == 0) {
    losses_[watched.file] =
        fail("{} was deleted, and its names did not fit in the {} kept for such files", path, human_size(budget_.total))
            .value();
  }
  return true;
}

void FileKeeper::close_changed_files() {
  const Nanoseconds now = read_clock(CLOCK_MONOTONIC);
  const std::lock_guard lock(mutex_);
  for (auto next = open_files_.begin(); next != open_files_.end();) {
    WatchedFile& watched = next->second;
    const bool is_due = watched.next_check <= now;
    // Temporary programs are deleted soon after they start, so the checks of a file slow down as it ages.
    const Nanoseconds age = now - std::min(now, watched.mapped_at);
    if (is_due) watched.next_check = now + std::min(age / 16, watched.is_packaged ? 4 * one_second : one_second / 2);
    next = is_due && close_if_changed(watched) ? open_files_.erase(next) : std::next(next);
  }
}

std::optional<Error> FileKeeper::loss_of(const elf::ElfFile& file) {
  const std::lock_guard lock(mutex_);
  const auto open = open_files_.find(&file);
  if (open != open_files_.end() && close_if_overwritten(open->second, file.path())) open_files_.erase(open);
  const auto loss = losses_.find(&file);
  return loss == losses_.end() ? std::nullopt : std::optional(loss->second);
}

}  // namespace scorch::store
