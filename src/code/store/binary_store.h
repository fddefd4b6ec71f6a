#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/module.h"
#include "base/result.h"
#include "code/elf/elf_file.h"
#include "code/store/file_keeper.h"
#include "code/store/jit_files.h"

namespace scorch::store {

struct SearchOptions {
  /// Stands in for the root folder.
  std::string symfs;
  /// Whether the recording was made on this machine. If not, a local file needs its build id to match, or without
  /// one both its device and its inode.
  bool same_machine = true;
  /// Whether it ran on the kernel that runs now. Only then does our own vDSO serve one without a build id.
  bool same_kernel = true;
  /// When the recording ended, in nanoseconds since 1970. Without a build id, a file written later is another file.
  std::optional<uint64_t> recorded_at;
  /// Added to a record's time, it gives the latest that the record can have been made, in nanoseconds since 1970.
  std::optional<Nanoseconds> wall_time_at_zero;
  /// Stands in for the time of the mappings that were there before the recording began.
  Timestamp first_sample_time = 0;
  CopyBudget copies;
};

/// Where a running process has a file.
struct LiveMapping {
  RuntimeAddress start{};
  RuntimeAddress end{};
  FileOffset offset{};
  /// In nanoseconds since 1970, if the kernel reported the mapping as it was made.
  std::optional<Nanoseconds> made_at;
};

/// What tells a file from every other build at its path: its build id, or without one its inode with a version.
struct FileIdentity {
  BuildId build_id;
  Inode inode;
};

/// Finds the file behind a module, and never a different one. Each is looked for once and then kept, so pointers stay
/// valid for the store's life. Every method may be called from any thread.
class BinaryStore {
 public:
  /// It also finds the files that `holders` have been given by `hold_mapped_file`, and has the last one's JIT files.
  explicit BinaryStore(const SearchOptions& options = {}, std::vector<std::shared_ptr<BinaryStore>> holders = {});
  ~BinaryStore();

  const SearchOptions& options() const;
  JitFiles& jit_files();

  /// The file with the module's code (for a vDSO, its image; for the kernel, vmlinux), or why there is none.
  Result<const elf::ElfFile*> code_file(const Module& module);
  /// Whether the module's file is there but is no ELF file, so that only `archive_member` can lead to its code.
  bool may_be_archive(const Module& module);
  /// A module for the ELF file at `offset` of an archive, which the other methods take. It has the archive's file
  /// offsets, and its `anchor_address` is the offset at which it starts.
  std::optional<Module> archive_member(const Module& archive, FileOffset offset);
  /// The file with its DWARF: a separate debug file or the code file itself. Null if there is none.
  const elf::ElfFile* debug_file(const Module& module);
  /// Its separate debug file, which may hold only symbols. Null if there is none.
  const elf::ElfFile* separate_debug_file(const Module& module);
  /// The file that dwz made `file` share with others, as its `.gnu_debugaltlink` or `.debug_sup` names it, or null.
  const elf::ElfFile* supplementary_file(const elf::ElfFile& file);
  /// A debug file from the local folders or from debuginfod, or null.
  const elf::ElfFile* debug_file_by_id(const BuildId& build_id);
  /// Any ELF file, such as a `.dwo`, or null. The caller checks that it is the right one.
  const elf::ElfFile* file_at(const std::string& path);

  /// Makes `path` the kernel's code file, unless its build id says otherwise. Call it before any search.
  void use_kernel_image(std::string path);
  /// Where perf keeps its copy of the kallsyms of a kernel.
  std::vector<std::string> cached_kallsyms_paths(const BuildId& build_id) const;

  /// Opens a file that the running process `module.pid` maps, through /proc, and keeps it for later calls: it may be in
  /// another mount namespace, or be deleted or overwritten before long. The module with the returned identity then
  /// finds this very build. No descriptor stays open.
  FileIdentity hold_mapped_file(const Module& module, const LiveMapping& mapping);
  /// Whoever holds files calls this regularly, so that those which were deleted free their disk space.
  void close_changed_files();

  /// Files that could not be used for lack of memory.
  std::vector<std::string> warnings() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace scorch::store
