#include "code/store/binary_store.h"

#include <map>
#include <mutex>
#include <tuple>

#include "base/once_map.h"
#include "code/store/file_search.h"

namespace scorch::store {
namespace {

/// A key holds the inode only if there is no build id, since a build id alone identifies the contents.
using BinaryKey = std::tuple<ModuleKind, std::string, BuildId, Inode>;

BinaryKey binary_key(const Module& module, const BuildId& build_id) {
  return {module.kind, module.path, build_id, build_id.empty() ? module.inode : Inode()};
}

bool has_dwarf(const elf::ElfFile* file) {
  return file != nullptr && file->find_section(".debug_info") != nullptr;
}

}  // namespace

struct BinaryStore::State {
  explicit State(const SearchOptions& options)
      : search(options), jit_files(options.symfs, options.same_machine, options.recorded_at) {}

  const elf::ElfFile* held_file(const Module& module) {
    const std::lock_guard lock(held_mutex);
    const auto found = held.find(binary_key(module, module.build_id));
    return found == held.end() || found->second->was_overwritten() ? nullptr : found->second;
  }

  Result<const elf::ElfFile*> find_code(const Module& module) {
    if (module.kind == ModuleKind::file) return search.user_file(module);
    if (module.kind == ModuleKind::vdso) return search.vdso(module);
    if (module.kind == ModuleKind::kernel) return search.kernel_image(module, kernel_image_path);
    if (module.kind == ModuleKind::kernel_module && !module.build_id.empty()) return search.user_file(module);
    return fail("no file holds its code");
  }

  const elf::ElfFile* find_separate_debug(const Module& module, const elf::ElfFile* code) {
    const BuildId& build_id = code != nullptr ? code->build_id() : module.build_id;
    const elf::ElfFile* by_id = search.local_debug_file(build_id);
    if (has_dwarf(by_id)) return by_id;
    const elf::ElfFile* linked =
        code != nullptr ? search.linked_debug_file(*code, without_deleted_mark(module.path)) : nullptr;
    if (has_dwarf(linked)) return linked;
    // A kernel's debug files take a gigabyte, which is too much to fetch for lines alone.
    const elf::ElfFile* fetched = module.in_kernel() ? nullptr : search.download(build_id, DownloadKind::debug_info);
    if (fetched != nullptr) return fetched;
    return linked != nullptr ? linked : by_id;
  }

  FileSearch search;
  JitFiles jit_files;
  std::string kernel_image_path;
  std::mutex held_mutex;
  std::map<BinaryKey, const elf::ElfFile*> held;
  OnceMap<BinaryKey, Result<const elf::ElfFile*>> code_files;
  OnceMap<BinaryKey, const elf::ElfFile*> debug_files;
  OnceMap<const elf::ElfFile*, const elf::ElfFile*> supplements;
};

BinaryStore::BinaryStore(const SearchOptions& options) : state_(std::make_unique<State>(options)) {}
BinaryStore::~BinaryStore() = default;

const SearchOptions& BinaryStore::options() const {
  return state_->search.options();
}

JitFiles& BinaryStore::jit_files() {
  return state_->jit_files;
}

Result<const elf::ElfFile*> BinaryStore::code_file(const Module& module) {
  if (const elf::ElfFile* held = state_->held_file(module)) return held;
  auto file = state_->code_files.get(binary_key(module, module.build_id), [&] { return state_->find_code(module); });
  if (file && (*file)->was_overwritten()) return fail("{} was overwritten", (*file)->path());
  return file;
}

const elf::ElfFile* BinaryStore::debug_file(const Module& module) {
  const elf::ElfFile* code = code_file(module).value_or(nullptr);
  if (has_dwarf(code)) return code;
  const elf::ElfFile* separate = separate_debug_file(module);
  return has_dwarf(separate) ? separate : nullptr;
}

const elf::ElfFile* BinaryStore::separate_debug_file(const Module& module) {
  const elf::ElfFile* code = code_file(module).value_or(nullptr);
  return state_->debug_files.get(binary_key(module, module.build_id), [&]() -> const elf::ElfFile* {
    const elf::ElfFile* found = state_->find_separate_debug(module, code);
    return found == code ? nullptr : found;
  });
}

const elf::ElfFile* BinaryStore::supplementary_file(const elf::ElfFile& file) {
  return state_->supplements.get(&file, [&] { return state_->search.supplementary_file(file); });
}

const elf::ElfFile* BinaryStore::debug_file_by_id(const BuildId& build_id) {
  const elf::ElfFile* local = state_->search.local_debug_file(build_id);
  return local != nullptr ? local : state_->search.download(build_id, DownloadKind::debug_info);
}

const elf::ElfFile* BinaryStore::file_at(const std::string& path) {
  const auto file = state_->search.pool().open(path);
  return file ? file->elf : nullptr;
}

void BinaryStore::use_kernel_image(std::string path) {
  state_->kernel_image_path = std::move(path);
}

std::vector<std::string> BinaryStore::cached_kallsyms_paths(const BuildId& build_id) const {
  return state_->search.perf_cache_paths(build_id, "kallsyms");
}

BuildId BinaryStore::hold_mapped_file(const Module& module, RuntimeAddress start, RuntimeAddress end) {
  // Only a file with a build id is taken from the cache. One known only by its inode may have been overwritten.
  const elf::ElfFile* file = module.build_id.empty() ? nullptr : state_->held_file(module);
  if (file != nullptr) return file->build_id();
  file = state_->search.mapped_file(module, start, end);
  if (file == nullptr) return module.build_id;

  const std::lock_guard lock(state_->held_mutex);
  state_->held.try_emplace(binary_key(module, module.build_id), file);
  if (!file->build_id().empty()) state_->held[binary_key(module, file->build_id())] = file;
  return file->build_id();
}

}  // namespace scorch::store
