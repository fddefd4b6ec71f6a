#include "code/store/running_system.h"

#include <dirent.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include <algorithm>

#include "base/text.h"

namespace scorch::store {
namespace {

BuildId build_id_in_notes_file(const std::string& path) {
  const auto notes = read_file(path);
  return notes ? BuildId(elf::find_build_id_note(as_bytes(*notes))) : BuildId();
}

/// The root folder and the mount namespace, which together say what a path means to a process.
std::optional<std::array<uint64_t, 3>> root_identity(const std::string& process_folder) {
  struct stat root {};
  struct stat mounts {};
  if (stat((process_folder + "/root").c_str(), &root) != 0) return std::nullopt;
  if (stat((process_folder + "/ns/mnt").c_str(), &mounts) != 0) return std::nullopt;
  return std::array<uint64_t, 3>{root.st_dev, root.st_ino, mounts.st_ino};
}

}  // namespace

BuildId running_kernel_build_id() {
  return build_id_in_notes_file("/sys/kernel/notes");
}

BuildId running_module_build_id(std::string_view name) {
  if (name.find('/') != std::string_view::npos || name.starts_with('.')) return {};
  return build_id_in_notes_file(fmt::format("/sys/module/{}/notes/.note.gnu.build-id", name));
}

std::string running_kernel_release() {
  utsname system{};
  return uname(&system) == 0 ? system.release : "";
}

uint32_t running_kernel_version() {
  const std::unique_ptr<elf::ElfFile> vdso = own_vdso();
  const std::optional<elf::Section> notes = vdso ? vdso->section(".note") : std::nullopt;
  return notes ? ByteCursor(elf::find_note(notes->bytes, "Linux", 0)).u32() : 0;
}

std::unique_ptr<elf::ElfFile> own_vdso() {
  const auto* start = reinterpret_cast<const uint8_t*>(getauxval(AT_SYSINFO_EHDR));
  if (start == nullptr) return nullptr;
  // The kernel maps the whole file, and the section headers come last in it.
  const auto header = load_unaligned<ElfW(Ehdr)>(start);
  const size_t size = header.e_shoff + size_t{header.e_shnum} * header.e_shentsize;
  auto file = elf::ElfFile::from_bytes(ByteBuffer(start, start + size), "[vdso]");
  return file ? std::move(*file) : nullptr;
}

std::string without_deleted_mark(std::string_view path) {
  constexpr std::string_view mark = " (deleted)";
  if (path.ends_with(mark)) path.remove_suffix(mark.size());
  return std::string(path);
}

std::vector<std::string> mapped_file_paths(Pid pid, const std::string& path, RuntimeAddress start, RuntimeAddress end) {
  // Only root may follow map_files. The owner of a process may follow the others.
  std::vector<std::string> paths = {fmt::format("/proc/{}/map_files/{:x}-{:x}", pid, raw(start), raw(end)),
                                    fmt::format("/proc/{}/root{}", pid, without_deleted_mark(path)),
                                    fmt::format("/proc/{}/exe", pid)};
  if (path.starts_with("/memfd:")) {
    // A memfd has no path. The process often still has it open, usually under a low descriptor number.
    for (int descriptor = 3; descriptor < 64; ++descriptor) {
      paths.push_back(fmt::format("/proc/{}/fd/{}", pid, descriptor));
    }
  }
  return paths;
}

Pid other_thread_of(Pid pid) {
  const std::unique_ptr<DIR, int (*)(DIR*)> tasks(opendir(fmt::format("/proc/{}/task", pid).c_str()), closedir);
  if (!tasks) return -1;
  while (const dirent* entry = readdir(tasks.get())) {
    const auto tid = parse_integer<Pid>(entry->d_name);
    if (tid && *tid != pid) return *tid;
  }
  return -1;
}

void ForeignRoots::note(Pid pid) {
  constexpr size_t most_roots = 32;
  const std::lock_guard lock(mutex_);
  if (std::exchange(last_noted_, pid) == pid) return;
  static const auto ours = root_identity("/proc/self");
  const auto identity = root_identity(fmt::format("/proc/{}", pid));
  if (!identity || identity == ours) return;

  Root root{.identity = *identity, .first = pid, .last = pid};
  const auto known =
      std::find_if(roots_.begin(), roots_.end(), [&](const Root& other) { return other.identity == *identity; });
  if (known != roots_.end()) {
    if (root_identity(fmt::format("/proc/{}", known->first)) == identity) root.first = known->first;
    roots_.erase(known);
  }
  roots_.insert(roots_.begin(), root);
  if (roots_.size() > most_roots) roots_.pop_back();
}

std::vector<std::string> ForeignRoots::folders() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> folders;
  for (const Root& root : roots_) {
    folders.push_back(fmt::format("/proc/{}/root", root.first));
    if (root.last != root.first) folders.push_back(fmt::format("/proc/{}/root", root.last));
  }
  return folders;
}

}  // namespace scorch::store
