#include "code/store/file_search.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/text.h"
#include "code/store/debug_links.h"

namespace scorch::store {
namespace {

constexpr std::string_view system_debug_folder = "/usr/lib/debug";

std::string perf_cache_folder() {
  if (const char* folder = std::getenv("PERF_BUILDID_DIR")) return folder;
  const char* home = std::getenv("HOME");
  return home != nullptr ? std::string(home) + "/.debug" : "";
}

/// Old recordings pad an id of 16 or 8 bytes with zeros, so its file may be under a shorter name.
std::vector<BuildId> build_id_spellings(const BuildId& build_id) {
  std::vector<BuildId> spellings = {build_id};
  for (const size_t size : {size_t{16}, size_t{8}}) {
    if (size >= build_id.bytes().size()) continue;
    const BuildId shorter(build_id.bytes().first(size));
    if (shorter.matches(build_id)) spellings.push_back(shorter);
  }
  return spellings;
}

void append_build_id_paths(std::vector<std::string>& paths, const std::string& folder, const BuildId& build_id,
                           std::string_view suffix) {
  if (build_id.empty()) return;
  for (const BuildId& spelling : build_id_spellings(build_id)) {
    const std::string hex = spelling.hex();
    paths.push_back(fmt::format("{}/.build-id/{}/{}{}", folder, hex.substr(0, 2), hex.substr(2), suffix));
  }
}

std::string folder_of(std::string_view path) {
  const size_t slash = path.rfind('/');
  return slash == std::string_view::npos ? "." : std::string(path.substr(0, slash));
}

/// Packages made before /usr was merged keep the debug files of /usr/lib under /lib.
std::string other_usr_spelling(const std::string& path) {
  return path.starts_with("/usr/") ? path.substr(4) : "/usr" + path;
}

}  // namespace

FileSearch::FileSearch(SearchOptions options)
    : options_(std::move(options)), perf_cache_(perf_cache_folder()), own_vdso_(own_vdso()), pool_(options_.copies) {}

std::vector<std::string> FileSearch::roots() const {
  std::vector<std::string> roots = foreign_roots_.folders();
  roots.insert(roots.begin(), "");
  if (!options_.symfs.empty()) roots.insert(roots.begin(), options_.symfs);
  return roots;
}

std::vector<std::string> FileSearch::perf_cache_paths(const BuildId& build_id, std::string_view leaf) const {
  std::vector<std::string> paths;
  for (const std::string& folder : {options_.symfs.empty() ? "" : options_.symfs + "/.debug", perf_cache_}) {
    if (folder.empty()) continue;
    append_build_id_paths(paths, folder, build_id, fmt::format("/{}", leaf));
    // Before Linux 4.8 the entry was the file itself.
    if (leaf != "debug") append_build_id_paths(paths, folder, build_id, "");
  }
  return paths;
}

Result<const elf::ElfFile*> FileSearch::open_with_id(const std::string& path, const BuildId& build_id) {
  SCORCH_ASSIGN(const OpenedFile file, pool_.open(path));
  if (!has_build_id(*file.elf, build_id)) {
    return fail("{} is not the build that was recorded ({})", path, build_id.hex());
  }
  return file.elf;
}

const elf::ElfFile* FileSearch::first_with_id(const std::vector<std::string>& paths, const BuildId& build_id) {
  for (const std::string& path : paths) {
    const auto file = open_with_id(path, build_id);
    if (file && holds_names(**file)) return *file;
  }
  return nullptr;
}

const elf::ElfFile* FileSearch::download(const BuildId& build_id, DownloadKind kind) {
  for (const BuildId& spelling : build_id_spellings(build_id)) {
    const auto path = download_by_build_id(spelling, kind);
    if (path) return open_with_id(*path, build_id).value_or(nullptr);
  }
  return nullptr;
}

const elf::ElfFile* FileSearch::cached_code_file(const BuildId& build_id, std::string_view leaf) {
  std::vector<std::string> paths = perf_cache_paths(build_id, leaf);
  for (const std::string& root : roots()) {
    append_build_id_paths(paths, root + "/usr/lib", build_id, "");
    append_build_id_paths(paths, root + std::string(system_debug_folder), build_id, "");
    append_build_id_paths(paths, root + std::string(system_debug_folder), build_id, ".debug");
  }
  for (const std::string& path : paths) {
    const auto file = open_with_id(path, build_id);
    if (file && holds_code(**file)) return *file;
  }
  return nullptr;
}

Result<const elf::ElfFile*> FileSearch::user_file(const Module& module) {
  return module.build_id.empty() ? user_file_by_path(module) : user_file_by_id(module);
}

std::optional<Nanoseconds> FileSearch::mapped_by(const Module& module) const {
  if (!options_.wall_time_at_zero || !options_.recorded_at) return options_.recorded_at;
  const Timestamp time = std::max(module.process_start, options_.first_sample_time);
  return std::min(*options_.recorded_at, *options_.wall_time_at_zero + time);
}

/// perf reads build ids when it ends, from whatever is at each path by then. Such a module also has an inode.
bool FileSearch::has_id_of_later_build(const Module& module) const {
  struct stat status {};
  const bool can_tell = options_.same_machine && options_.recorded_at && module.inode.number != 0;
  // `perf inject --jit` writes its files after their code has run.
  if (!can_tell || base_name(module.path).starts_with("jitted-") || stat(module.path.c_str(), &status) != 0)
    return false;
  // The change time says nothing here, since perf links each binary into its cache.
  const Nanoseconds written_at = facts_of(status).modified_at;
  return written_at > mapped_by(module) && written_at <= *options_.recorded_at;
}

Result<const elf::ElfFile*> FileSearch::user_file_by_id(const Module& module) {
  const std::string path = without_deleted_mark(module.path);
  if (has_id_of_later_build(module)) {
    const auto replacement = open_with_id(path, module.build_id);
    if (replacement) return fail("{} was replaced during the recording, which has only the later build's id", path);
  }
  std::vector<std::string> paths;
  for (const std::string& root : roots()) {
    paths.push_back(root.empty() ? path : fmt::format("{}{}{}", root, path.starts_with('/') ? "" : "/", path));
  }
  if (!options_.symfs.empty()) paths.push_back(fmt::format("{}/{}", options_.symfs, base_name(path)));
  if (options_.same_machine && module.pid > 0) paths.push_back(fmt::format("/proc/{}/root{}", module.pid, path));

  std::optional<Error> first_error;
  for (const std::string& candidate : paths) {
    auto file = open_with_id(candidate, module.build_id);
    if (file && holds_code(**file)) return file;
    if (!first_error) first_error = file ? Error{.message = candidate + " holds no code"} : file.error();
  }
  if (const elf::ElfFile* file = cached_code_file(module.build_id, "elf")) return file;
  if (const elf::ElfFile* file = download(module.build_id, DownloadKind::executable)) return file;
  return Failure(first_error.value_or(Error{}));
}

Result<const elf::ElfFile*> FileSearch::user_file_by_path(const Module& module) {
  const std::string path = without_deleted_mark(module.path);
  const FileOffset inside{raw(module.anchor_address)};
  if (!options_.symfs.empty()) {
    // A copy under --symfs has another inode, so it cannot be verified. It is trusted because the user pointed to it.
    const std::string copy = options_.symfs + (path.starts_with('/') ? "" : "/") + path;
    SCORCH_ASSIGN(const OpenedFile file, pool_.open(copy, copy, inside));
    return file.elf;
  }

  if (path != module.path && module.inode.number == 0) return fail("{} was deleted while it ran", path);
  SCORCH_TRY(check_recorded_file(module, path));
  SCORCH_ASSIGN(const OpenedFile file, pool_.open(path, path, inside));
  return file.elf;
}

Result<> FileSearch::check_recorded_file(const Module& module, const std::string& path) const {
  const bool inode_known = module.inode.number != 0;
  const auto facts =
      open_regular_file(path).and_then([&](const FileDescriptor& file) { return examine_file(file.get(), path); });
  // An unfinished recording does not say which machine made it. A file with the same device and inode shows that it was
  // this one.
  if (!options_.same_machine && !(facts && inode_known && facts->is_on_device_of(module.inode))) {
    return fail("{} was recorded on another machine, without a build id", path);
  }
  if (!facts) return Failure(facts.error());
  const uint32_t version = version_in(module.inode);
  if (version == unknown_version) return fail("{} was overwritten before scorch could read it", path);
  if (inode_known && !facts->has_inode(module.inode)) return fail("{} is not the file that was recorded", path);

  const std::optional<Nanoseconds> mapped = mapped_by(module);
  if (version != 0 ? version != facts->version() : mapped && facts->changed_at > *mapped) {
    return fail("{} is not the file that was recorded: it has changed since it ran, and has no build id", path);
  }
  return {};
}

Result<const elf::ElfFile*> FileSearch::vdso(const Module& module) {
  if (module.build_id.empty()) {
    if (own_vdso_ && options_.same_machine && options_.same_kernel && module.name == "[vdso]") return own_vdso_.get();
    return fail("it is not the vDSO of this kernel, and the recording has no build id for it");
  }
  if (own_vdso_ && has_build_id(*own_vdso_, module.build_id)) return own_vdso_.get();
  if (const elf::ElfFile* file = cached_code_file(module.build_id, "vdso")) return file;
  return fail("it is not the vDSO of this kernel");
}

Result<const elf::ElfFile*> FileSearch::kernel_image(const Module& module, const std::string& given_path) {
  if (!given_path.empty()) {
    if (!module.build_id.empty()) return open_with_id(given_path, module.build_id);
    SCORCH_ASSIGN(const OpenedFile file, pool_.open(given_path));
    return file.elf;
  }
  const bool is_running = options_.same_machine && options_.same_kernel;
  const BuildId build_id = module.build_id.empty() && is_running ? running_kernel_build_id() : module.build_id;
  if (build_id.empty()) return fail("the recording has no build id for the kernel");

  const std::string release = running_kernel_release();
  std::vector<std::string> paths = {"vmlinux", module.path};
  for (const std::string& root : {options_.symfs, std::string()}) {
    paths.insert(paths.end(),
                 {root + "/vmlinux", root + "/boot/vmlinux", fmt::format("{}/boot/vmlinux-{}", root, release),
                  fmt::format("{}/lib/modules/{}/build/vmlinux", root, release),
                  fmt::format("{}{}/boot/vmlinux-{}", root, system_debug_folder, release),
                  fmt::format("{}{}/lib/modules/{}/vmlinux", root, system_debug_folder, release)});
    if (root.empty()) break;
  }
  if (const elf::ElfFile* file = first_with_id(paths, build_id)) return file;
  if (const elf::ElfFile* file = cached_code_file(build_id, "elf")) return file;
  return fail("no vmlinux with build id {} was found", build_id.hex());
}

OpenedFile FileSearch::mapped_file(const Module& module, const LiveMapping& mapping) {
  // A 32-bit process has another vDSO than ours.
  if (module.kind == ModuleKind::vdso) return {.elf = raw(mapping.start) > UINT32_MAX ? own_vdso_.get() : nullptr};
  foreign_roots_.note(module.pid);

  // Even a file from /proc/PID/map_files is verified: by now the process may have mapped another one at that address.
  const std::string path = without_deleted_mark(module.path);
  const auto first_proven = [&](const std::vector<std::string>& candidates) -> OpenedFile {
    for (const std::string& candidate : candidates) {
      const auto file = pool_.open(candidate, path, mapping.offset);
      if (!file) continue;
      if (module.build_id.empty() ? file->facts.has_inode(module.inode) : has_build_id(*file->elf, module.build_id)) {
        return *file;
      }
    }
    return {};
  };
  const OpenedFile file = first_proven(mapped_file_paths(module.pid, module.path, mapping.start, mapping.end));
  if (file.elf != nullptr) return file;

  std::vector<std::string> candidates;
  if (const Pid tid = other_thread_of(module.pid); tid > 0) {
    candidates = mapped_file_paths(tid, module.path, mapping.start, mapping.end);
  }
  for (const std::string& root : roots()) {
    candidates.push_back(root + path);
  }
  return first_proven(candidates);
}

const elf::ElfFile* FileSearch::local_debug_file(const BuildId& build_id) {
  std::vector<std::string> paths;
  for (const std::string& root : roots()) {
    append_build_id_paths(paths, root + std::string(system_debug_folder), build_id, ".debug");
  }
  for (const std::string_view leaf : {"debug", "elf"}) {
    const std::vector<std::string> cached = perf_cache_paths(build_id, leaf);
    paths.insert(paths.end(), cached.begin(), cached.end());
  }
  return first_with_id(paths, build_id);
}

const elf::ElfFile* FileSearch::linked_debug_file(const elf::ElfFile& code, const std::string& recorded_path) {
  const auto link = read_debug_link(code);
  if (!link) return nullptr;

  const std::string folder = folder_of(recorded_path);
  std::vector<std::string> folders = {folder_of(code.path()), folder_of(code.path()) + "/.debug"};
  for (const std::string& root : roots()) {
    const std::string debug_root = root + std::string(system_debug_folder);
    folders.insert(folders.end(), {root + folder, root + folder + "/.debug", debug_root + folder,
                                   debug_root + other_usr_spelling(folder)});
  }
  for (const std::string& candidate : folders) {
    const auto file = pool_.open(fmt::format("{}/{}", candidate, link->name));
    if (file && is_debug_file_of(*file->elf, code)) return file->elf;
  }
  return nullptr;
}

const elf::ElfFile* FileSearch::debug_file_by_path(const elf::ElfFile& code, const std::string& recorded_path) {
  std::vector<std::string> paths = {code.path() + ".debug"};
  for (const std::string& root : roots()) {
    paths.push_back(root + recorded_path + ".debug");
    paths.push_back(fmt::format("{}{}/.debug/{}", root, folder_of(recorded_path), base_name(recorded_path)));
    for (const std::string& spelling : {recorded_path, other_usr_spelling(recorded_path)}) {
      paths.push_back(fmt::format("{}{}{}.debug", root, system_debug_folder, spelling));
      paths.push_back(fmt::format("{}{}{}", root, system_debug_folder, spelling));
    }
  }
  for (const std::string& path : paths) {
    const auto file = pool_.open(path);
    if (file && is_debug_file_of(*file->elf, code)) return file->elf;
  }
  return nullptr;
}

const elf::ElfFile* FileSearch::supplementary_file(const elf::ElfFile& file) {
  const auto link = read_supplement_link(file);
  if (!link || link->id.empty()) return nullptr;

  std::vector<std::string> paths;
  if (!link->path.starts_with('/')) {
    // Relative to the real file, not to the link under .build-id that led to it.
    std::error_code ignored;
    paths.push_back(std::filesystem::weakly_canonical(file.path(), ignored).parent_path() / link->path);
  }
  for (const std::string& root : roots()) {
    if (link->path.starts_with('/')) paths.push_back(root + std::string(link->path));
    append_build_id_paths(paths, root + std::string(system_debug_folder), link->id, ".debug");
  }
  for (const std::string& path : paths) {
    const auto candidate = pool_.open(path);
    if (!candidate) continue;
    const auto own_link = read_debug_sup(*candidate->elf, true);
    if (has_build_id(*candidate->elf, link->id) || (own_link && own_link->id == link->id)) return candidate->elf;
  }
  return download(link->id, DownloadKind::debug_info);
}

}  // namespace scorch::store
