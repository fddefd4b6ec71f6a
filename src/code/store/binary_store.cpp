#include "code/store/binary_store.h"

#include <cerrno>
#include <map>
#include <mutex>
#include <tuple>

#include "base/once_map.h"
#include "code/store/file_search.h"

namespace scorch::store {
namespace {

/// A key holds the inode only if there is no build id, since a build id alone identifies the contents.
using BinaryKey = std::tuple<ModuleKind, std::string, BuildId, Inode, RuntimeAddress>;

BinaryKey binary_key(const Module& module, const BuildId& build_id) {
  return {module.kind, module.path, build_id, build_id.empty() ? module.inode : Inode(), module.anchor_address};
}

Module member_module(Module archive, FileOffset offset) {
  archive.anchor_address = RuntimeAddress{raw(offset)};
  return archive;
}

bool has_dwarf(const elf::ElfFile* file) {
  return file != nullptr && file->find_section(".debug_info") != nullptr;
}

}  // namespace

struct BinaryStore::State {
  explicit State(const SearchOptions& options)
      : search(options), jit_files(options.symfs, options.same_machine, options.recorded_at) {}

  FileKeeper& keeper() { return search.pool().keeper(); }

  const elf::ElfFile* held_file(const Module& module) {
    const std::lock_guard lock(held_mutex);
    const auto found = held.find(binary_key(module, module.build_id));
    return found == held.end() ? nullptr : found->second;
  }

  void hold_member(const Module& archive, const elf::ElfFile& file) {
    const std::lock_guard lock(held_mutex);
    held[binary_key(member_module(archive, file.offset_in_archive()), {})] = &file;
  }

  /// The member of `archive` that starts last at or before `offset`.
  const elf::ElfFile* held_member_below(const Module& archive, FileOffset offset) {
    const std::lock_guard lock(held_mutex);
    const auto after = held.upper_bound(binary_key(member_module(archive, offset), {}));
    const bool has_one = after != held.upper_bound(binary_key(member_module(archive, {}), {}));
    return has_one ? std::prev(after)->second : nullptr;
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
    const elf::ElfFile* by_path =
        code != nullptr ? search.debug_file_by_path(*code, without_deleted_mark(module.path)) : nullptr;
    if (has_dwarf(by_path)) return by_path;
    if (linked == nullptr) linked = by_path;
    // A kernel's debug files take a gigabyte, which is too much to fetch for lines alone.
    const elf::ElfFile* fetched = module.in_kernel() ? nullptr : search.download(build_id, DownloadKind::debug_info);
    if (fetched != nullptr) return fetched;
    return linked != nullptr ? linked : by_id;
  }

  std::vector<std::shared_ptr<BinaryStore>> holders;
  FileSearch search;
  JitFiles jit_files;
  std::string kernel_image_path;
  std::mutex held_mutex;
  std::map<BinaryKey, const elf::ElfFile*> held;
  /// Whether a file counts can depend on when it was mapped.
  OnceMap<std::pair<BinaryKey, Timestamp>, Result<const elf::ElfFile*>> code_files;
  OnceMap<BinaryKey, const elf::ElfFile*> debug_files;
  OnceMap<const elf::ElfFile*, const elf::ElfFile*> supplements;
};

BinaryStore::BinaryStore(const SearchOptions& options, std::vector<std::shared_ptr<BinaryStore>> holders)
    : state_(std::make_unique<State>(options)) {
  state_->holders = std::move(holders);
}

BinaryStore::~BinaryStore() = default;

const SearchOptions& BinaryStore::options() const {
  return state_->search.options();
}

JitFiles& BinaryStore::jit_files() {
  return state_->holders.empty() ? state_->jit_files : state_->holders.back()->jit_files();
}

Result<const elf::ElfFile*> BinaryStore::code_file(const Module& module) {
  for (const std::shared_ptr<BinaryStore>& holder : state_->holders) {
    const elf::ElfFile* file = holder->state_->held_file(module);
    if (file != nullptr && !holder->state_->keeper().loss_of(*file)) return file;
  }
  const elf::ElfFile* held = state_->held_file(module);
  const std::optional<Error> held_loss = held != nullptr ? state_->keeper().loss_of(*held) : std::nullopt;
  if (held != nullptr && !held_loss) return held;

  auto file = state_->code_files.get({binary_key(module, module.build_id), module.process_start},
                                     [&] { return state_->find_code(module); });
  const std::optional<Error> loss = file ? state_->keeper().loss_of(**file) : held_loss;
  if (loss) return Failure(*loss);
  return file;
}

bool BinaryStore::may_be_archive(const Module& module) {
  if (module.kind != ModuleKind::file || !module.build_id.empty() || raw(module.anchor_address) != 0) return false;
  if (state_->held_member_below(module, FileOffset{UINT64_MAX}) != nullptr) return true;
  const auto file = code_file(module);
  return !file && file.error().system_code == ENOEXEC;
}

std::optional<Module> BinaryStore::archive_member(const Module& archive, FileOffset offset) {
  const elf::ElfFile* file = state_->held_member_below(archive, offset);
  if (file == nullptr || raw(offset) - raw(file->offset_in_archive()) >= file->image().size()) {
    // A mapped member starts at a page, so one search, which is remembered, serves a whole page.
    constexpr uint64_t page_size = 4096;
    file = code_file(member_module(archive, FileOffset{raw(offset) / page_size * page_size})).value_or(nullptr);
    if (file == nullptr) return std::nullopt;
    state_->hold_member(archive, *file);
  }
  return member_module(archive, file->offset_in_archive());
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

FileIdentity BinaryStore::hold_mapped_file(const Module& module, const LiveMapping& mapping) {
  FileIdentity identity{module.build_id, module.inode};
  if (version_in(module.inode) == unknown_version) return identity;
  // Only a file with a build id is taken from the cache. One known only by its inode may have been overwritten.
  const elf::ElfFile* known = module.build_id.empty() ? nullptr : state_->held_file(module);
  if (known != nullptr && !state_->keeper().loss_of(*known)) {
    state_->keeper().protect(*known, module.pid);
    return identity;
  }
  const auto [file, facts] = state_->search.mapped_file(module, mapping);
  if (file == nullptr) return identity;

  // Both times are compared, since an unlink sets only one, and a build tool may have set the other to the future.
  const bool is_first_sight = module.build_id.empty() && version_in(module.inode) == 0;
  if (is_first_sight && mapping.made_at && std::min(facts.modified_at, facts.changed_at) > *mapping.made_at) {
    return {.inode = with_version(module.inode, unknown_version)};
  }
  state_->keeper().protect(*file, module.pid);

  const bool is_member = raw(file->offset_in_archive()) != 0;
  if (!is_member) identity.build_id = file->build_id();
  if (is_first_sight) identity.inode = with_version(module.inode, facts.version());
  Module identified = module;
  identified.inode = identity.inode;
  if (is_member) {
    state_->hold_member(identified, *file);
  } else {
    const std::lock_guard lock(state_->held_mutex);
    state_->held[binary_key(identified, identity.build_id)] = file;
  }
  return identity;
}

void BinaryStore::close_changed_files() {
  state_->keeper().close_changed_files();
}

std::vector<std::string> BinaryStore::warnings() const {
  std::vector<std::string> warnings;
  for (const std::string& path : state_->search.pool().unmapped_paths()) {
    warnings.push_back(fmt::format(
        "there was not enough memory to read {}, so its names and source lines are missing. Raise `ulimit -v`.", path));
  }
  return warnings;
}

}  // namespace scorch::store
