#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "code/elf/elf_file.h"
#include "code/store/file_facts.h"
#include "code/store/file_keeper.h"

namespace scorch::store {

struct OpenedFile {
  const elf::ElfFile* elf = nullptr;
  FileFacts facts;
};

/// Owns ELF files, and maps each only once whatever paths lead to it. Any thread may call it.
class FilePool {
 public:
  explicit FilePool(const CopyBudget& budget = {}) : keeper_(budget) {}

  /// `path` is not trusted. `shown_path` becomes the file's own, for messages and for finding its neighbours. Of an
  /// archive it opens the member that holds `inside`.
  Result<OpenedFile> open(const std::string& path, const std::string& shown_path, FileOffset inside = {});
  Result<OpenedFile> open(const std::string& path) { return open(path, path); }

  FileKeeper& keeper() { return keeper_; }
  /// The files that there was no memory to map.
  std::set<std::string> unmapped_paths();

 private:
  /// The inode, its version, and where the ELF file starts in it.
  using Key = std::tuple<Inode, uint64_t, uint64_t, uint64_t, FileOffset>;
  const elf::ElfFile* intact_file(const Key& key);

  std::mutex mutex_;
  std::map<Key, const elf::ElfFile*> files_;
  /// Also those that were overwritten, because callers may still hold pointers to them.
  std::vector<std::unique_ptr<elf::ElfFile>> owned_;
  std::set<std::string> unmapped_paths_;
  FileKeeper keeper_;
};

}  // namespace scorch::store
