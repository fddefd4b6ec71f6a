#include "code/store/file_pool.h"

#include <cerrno>

namespace scorch::store {

const elf::ElfFile* FilePool::intact_file(const Key& key) {
  const auto known = files_.find(key);
  return known == files_.end() || keeper_.loss_of(*known->second) ? nullptr : known->second;
}

Result<OpenedFile> FilePool::open(const std::string& path, const std::string& shown_path, FileOffset inside) {
  SCORCH_ASSIGN(FileDescriptor descriptor, open_regular_file(path));
  SCORCH_ASSIGN(const FileFacts facts, examine_file(descriptor.get(), path));
  const auto key_at = [&](FileOffset start) {
    return Key(facts.inode, facts.size, facts.modified_at, facts.changed_at, start);
  };

  const std::lock_guard lock(mutex_);
  if (const elf::ElfFile* known = intact_file(key_at({}))) return OpenedFile{known, facts};
  auto file = elf::ElfFile::open(std::move(descriptor), shown_path, inside);
  if (!file && file.error().system_code == ENOMEM) unmapped_paths_.insert(shown_path);
  if (!file) return Failure(file.error());
  const Key key = key_at((*file)->offset_in_archive());
  if (const elf::ElfFile* known = intact_file(key)) return OpenedFile{known, facts};

  const elf::ElfFile* opened = owned_.emplace_back(std::move(*file)).get();
  files_[key] = opened;
  keeper_.watch(*opened, facts);
  return OpenedFile{opened, facts};
}

std::set<std::string> FilePool::unmapped_paths() {
  const std::lock_guard lock(mutex_);
  return unmapped_paths_;
}

}  // namespace scorch::store
