#include "code/store/jit_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <map>
#include <mutex>
#include <utility>

#include "base/time_namespace.h"
#include "code/store/running_process.h"

namespace scorch::store {
namespace {

/// File times and process ages come from coarse clocks, and the wall clock may have been nudged between them.
constexpr Nanoseconds jit_clock_slack = 1'000'000'000;
/// Each process holds up to three descriptors. The limit keeps a burst of short processes from using up the recorder's.
constexpr size_t max_processes_with_descriptors = 200;

enum class JitFileKind : uint8_t { perf_map, jitdump };

std::string perf_map_name(Pid pid) {
  return fmt::format("perf-{}.map", pid);
}

bool is_same_inode(const struct stat& a, const struct stat& b) {
  return a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

/// Refuses a symbolic link, with which anyone could make one of root's files pass the check of its owner. `shown` is
/// the path for messages.
Result<JitFile> open_unless_link(const std::string& path, const std::string& shown) {
  struct stat named {};
  if (lstat(path.c_str(), &named) != 0) return fail_system(errno, "cannot open {}", shown);
  if (!S_ISREG(named.st_mode)) return fail("{} is not a regular file. Remove it", shown);
  SCORCH_ASSIGN(FileDescriptor descriptor, open_regular_file(path));
  struct stat opened {};
  if (fstat(descriptor.get(), &opened) != 0 || !is_same_inode(named, opened)) {
    return fail("{} was replaced while it was being opened", shown);
  }
  return JitFile{std::move(descriptor), shown};
}

bool is_missing(const Result<JitFile>& file) {
  return !file && file.error().system_code == ENOENT;
}

std::optional<int64_t> monotonic_offset_of(Pid pid) {
  const std::optional<ClockOffsets> offsets = clock_offsets_of(pid);
  return offsets ? std::optional(offsets->monotonic) : std::nullopt;
}

/// A process, and the way to its files.
struct JitOwner {
  std::optional<RunningProcess> process;
  /// Its /tmp, if that is not ours.
  FileDescriptor tmp;
  FileDescriptor perf_map;
  FileDescriptor jitdump;
  std::optional<int64_t> clock_offset;

  bool has_descriptors() const { return tmp || perf_map || jitdump; }

  void find_tmp(Pid pid) {
    Result<FileDescriptor> theirs = open_file(fmt::format("/proc/{}/root/tmp", pid), O_PATH | O_DIRECTORY);
    struct stat their_status {};
    struct stat our_status {};
    if (!theirs || fstat(theirs->get(), &their_status) != 0) return;
    if (stat("/tmp", &our_status) != 0 || !is_same_inode(their_status, our_status)) tmp = std::move(*theirs);
  }

  Result<JitFile> open_by_name(const Module& module, JitFileKind kind) const {
    if (kind == JitFileKind::perf_map) {
      const std::string name = perf_map_name(process ? process->own_pid : module.pid);
      const std::string folder = tmp ? fmt::format("/proc/thread-self/fd/{}/", tmp.get()) : "/tmp/";
      return open_unless_link(folder + name, "/tmp/" + name);
    }
    const std::string& path = module.jitdump_path;
    if (process) {
      if (auto file = open_unless_link(fmt::format("/proc/{}/root{}", module.pid, path), path)) return file;
    }
    return open_unless_link(path, path);
  }

  Result<JitFile> open(const Module& module, JitFileKind kind) const {
    Result<JitFile> file = open_held_or_by_name(module, kind);
    if (file) file->clock_offset = clock_offset;
    return file;
  }

  Result<JitFile> open_held_or_by_name(const Module& module, JitFileKind kind) const {
    const auto copy_of = [](const FileDescriptor& held, std::string path) {
      return JitFile{FileDescriptor(fcntl(held.get(), F_DUPFD_CLOEXEC, 0)), std::move(path)};
    };
    if (kind == JitFileKind::jitdump && jitdump) return copy_of(jitdump, module.jitdump_path);
    // A runtime may replace its map with a new file. So the path is tried first, and the held descriptor only if the
    // path is gone.
    Result<JitFile> file = open_by_name(module, kind);
    if (kind == JitFileKind::perf_map && is_missing(file) && perf_map && process) {
      return copy_of(perf_map, "/tmp/" + perf_map_name(process->own_pid));
    }
    return file;
  }
};

/// The conditions that a file must meet to count as written by this process.
struct JitFileDemands {
  std::optional<uid_t> user;
  Nanoseconds written_after = 0;
  /// When another process got the pid.
  std::optional<Nanoseconds> written_before;
};

Result<JitFile> checked(Result<JitFile> file, const JitFileDemands& demands) {
  if (!file) return file;
  struct stat status {};
  if (fstat(file->descriptor.get(), &status) != 0) return fail_system(errno, "cannot examine {}", file->path);

  if (status.st_uid != 0 && status.st_uid != geteuid() && status.st_uid != demands.user) {
    if (demands.user) {
      return fail("{} belongs to user {}, but the process to user {}. Remove it", file->path, status.st_uid,
                  *demands.user);
    }
    return fail("{} belongs to user {}, and nothing shows that the process did. If you trust it, chown it to yourself",
                file->path, status.st_uid);
  }

  const Nanoseconds written = static_cast<Nanoseconds>(status.st_mtim.tv_sec) * 1'000'000'000 +
                              static_cast<Nanoseconds>(status.st_mtim.tv_nsec);
  if (written + jit_clock_slack < demands.written_after) {
    return fail("{} is older than the process, so an earlier one with its pid left it", file->path);
  }
  // File times come from a coarse clock, so the later process's own file can seem to predate it.
  if (demands.written_before && written + jit_clock_slack >= *demands.written_before) {
    return fail("{} was written by a later process with the same pid", file->path);
  }
  file->written_at = written;
  return file;
}

}  // namespace

struct JitFiles::State {
  Result<JitFile> open(const Module& module, JitFileKind kind, std::optional<Nanoseconds> started) {
    const std::string path = kind == JitFileKind::jitdump ? module.jitdump_path : "/tmp/" + perf_map_name(module.pid);
    if (path.empty()) return fail_system(ENOENT, "the process mapped no jitdump file");
    if (!symfs.empty()) {
      Result<JitFile> copy = checked(open_unless_link(symfs + path, symfs + path), {});
      if (!is_missing(copy)) return copy;
    }
    if (!same_machine) {
      return fail("the recording is from another machine. Run scorch pack there, or copy {} into a --symfs folder",
                  path);
    }

    const std::lock_guard lock(mutex);
    const auto owner = held.find(module.pid);
    if (owner == held.end()) return open_without_hold(module, kind, started);
    const RunningProcess& process = *owner->second.process;
    return checked(owner->second.open(module, kind), {.user = process.user, .written_after = process.started});
  }

  Result<JitFile> open_without_hold(const Module& module, JitFileKind kind, std::optional<Nanoseconds> started) const {
    JitFileDemands demands;
    const Nanoseconds booted = boot_time();
    demands.written_after = started.value_or(recorded_at.value_or(booted) >= booted ? booted : 0);

    JitOwner owner{.process = running_process(module.pid)};
    const std::optional<Nanoseconds> alive_at = started ? started : recorded_at;
    if (owner.process && alive_at && owner.process->started > *alive_at + jit_clock_slack) {
      demands.written_before = std::exchange(owner.process, std::nullopt)->started;
    }
    if (owner.process) {
      demands.user = owner.process->user;
      demands.written_after = std::max(demands.written_after, owner.process->started);
      owner.find_tmp(module.pid);
      owner.clock_offset = monotonic_offset_of(module.pid);
    }
    return checked(owner.open(module, kind), demands);
  }

  std::string symfs;
  bool same_machine = true;
  std::optional<Nanoseconds> recorded_at;

  std::mutex mutex;
  /// The processes that `hold` has seen. In each of them, `process` is set.
  std::map<Pid, JitOwner> held;
  size_t held_with_descriptors = 0;
};

JitFiles::JitFiles(std::string symfs, bool same_machine, std::optional<Nanoseconds> recorded_at)
    : state_(std::make_unique<State>()) {
  state_->symfs = std::move(symfs);
  state_->same_machine = same_machine;
  state_->recorded_at = recorded_at;
}

JitFiles::~JitFiles() = default;

void JitFiles::hold(const Module& module) {
  const std::optional<RunningProcess> process = running_process(module.pid);
  if (!process) return;

  const std::lock_guard lock(state_->mutex);
  JitOwner& owner = state_->held[module.pid];
  owner.process = process;
  if (const std::optional<int64_t> offset = monotonic_offset_of(module.pid)) owner.clock_offset = offset;
  const bool had_descriptors = owner.has_descriptors();
  if (!had_descriptors && state_->held_with_descriptors == max_processes_with_descriptors) return;

  owner.find_tmp(module.pid);
  if (owner.tmp) {
    if (auto file = owner.open_by_name(module, JitFileKind::perf_map)) owner.perf_map = std::move(file->descriptor);
  }
  if (!module.jitdump_path.empty()) {
    if (auto file = owner.open_by_name(module, JitFileKind::jitdump)) owner.jitdump = std::move(file->descriptor);
  }
  if (!had_descriptors && owner.has_descriptors()) ++state_->held_with_descriptors;
}

void JitFiles::forget(Pid pid) {
  const std::lock_guard lock(state_->mutex);
  const auto owner = state_->held.extract(pid);
  if (owner && owner.mapped().has_descriptors()) --state_->held_with_descriptors;
}

Result<JitFile> JitFiles::open_perf_map(const Module& module, std::optional<Nanoseconds> started) const {
  return state_->open(module, JitFileKind::perf_map, started);
}

Result<JitFile> JitFiles::open_jitdump(const Module& module, std::optional<Nanoseconds> started) const {
  return state_->open(module, JitFileKind::jitdump, started);
}

}  // namespace scorch::store
