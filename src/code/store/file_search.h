#pragma once

#include <string>
#include <vector>

#include "code/store/binary_store.h"
#include "code/store/debuginfod.h"
#include "code/store/file_pool.h"
#include "code/store/running_system.h"

namespace scorch::store {

/// Searches for binaries and debug files, and checks that a candidate is the file that ran. It caches no results. Any
/// thread may call it.
class FileSearch {
 public:
  explicit FileSearch(SearchOptions options);

  const SearchOptions& options() const { return options_; }
  FilePool& pool() { return pool_; }

  Result<const elf::ElfFile*> user_file(const Module& module);
  Result<const elf::ElfFile*> vdso(const Module& module);
  /// `given_path` may be empty.
  Result<const elf::ElfFile*> kernel_image(const Module& module, const std::string& given_path);
  /// While the process runs, or soon after. Its `elf` is null if it is out of reach.
  OpenedFile mapped_file(const Module& module, const LiveMapping& mapping);

  const elf::ElfFile* local_debug_file(const BuildId& build_id);
  /// The file that the `.gnu_debuglink` of `code` names.
  const elf::ElfFile* linked_debug_file(const elf::ElfFile& code, const std::string& recorded_path);
  /// A file named after the binary: PATH.debug, or PATH or PATH.debug under /usr/lib/debug.
  const elf::ElfFile* debug_file_by_path(const elf::ElfFile& code, const std::string& recorded_path);
  const elf::ElfFile* supplementary_file(const elf::ElfFile& file);
  const elf::ElfFile* download(const BuildId& build_id, DownloadKind kind);

  /// Paths of perf's copy of a file, where `leaf` is "elf", "debug", "vdso" or "kallsyms".
  std::vector<std::string> perf_cache_paths(const BuildId& build_id, std::string_view leaf) const;

 private:
  /// Prefixes under which a file with the right build id may be.
  std::vector<std::string> roots() const;
  const elf::ElfFile* first_with_id(const std::vector<std::string>& paths, const BuildId& build_id);
  const elf::ElfFile* cached_code_file(const BuildId& build_id, std::string_view leaf);
  /// The latest that the module can have been mapped, in nanoseconds since 1970.
  std::optional<Nanoseconds> mapped_by(const Module& module) const;
  bool has_id_of_later_build(const Module& module) const;
  Result<const elf::ElfFile*> user_file_by_id(const Module& module);
  Result<const elf::ElfFile*> user_file_by_path(const Module& module);
  /// Fails unless the file at `path` is the one that a module without a build id mapped.
  Result<> check_recorded_file(const Module& module, const std::string& path) const;
  Result<const elf::ElfFile*> open_with_id(const std::string& path, const BuildId& build_id);

  SearchOptions options_;
  std::string perf_cache_;
  std::unique_ptr<elf::ElfFile> own_vdso_;
  FilePool pool_;
  ForeignRoots foreign_roots_;
};

}  // namespace scorch::store
