#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "code/elf/elf_file.h"
#include "code/store/file_facts.h"

namespace scorch::store {

/// Limits on the copies of binaries, in bytes. docs/names.md states them for users.
struct CopyBudget {
  uint64_t total = 256 << 20;
  /// Code and lines stop here, which leaves room for the names of many more files.
  uint64_t beyond_names = 192 << 20;
  /// Copies that are made in case a file gets overwritten stop here.
  uint64_t precautions = 128 << 20;
  /// The most that is copied as a precaution of a file that was written in the last day, and of an older one.
  uint64_t recent_file = 48 << 20;
  uint64_t older_file = 8 << 20;
};

/// Keeps what is needed of the files that running programs map, without keeping their disk space.
///
/// A mapping shows the new bytes of a file that is overwritten, and keeps the blocks of one that is deleted. So a file
/// that may be overwritten is copied when it is first seen, and any other once it is found deleted. Any thread may call
/// it.
class FileKeeper {
 public:
  explicit FileKeeper(const CopyBudget& budget) : budget_(budget) {}

  /// For every file that is opened. It must outlive the keeper's use.
  void watch(const elf::ElfFile& file, const FileFacts& facts);
  /// Process `pid` has just mapped the file.
  void protect(const elf::ElfFile& file, Pid pid);
  /// Closes the files that were deleted or overwritten. It is cheap to call often: each file has its own pace.
  void close_changed_files();
  /// Why the file's names are gone, as of now. Nothing if they are there.
  std::optional<Error> loss_of(const elf::ElfFile& file);

 private:
  struct WatchedFile {
    const elf::ElfFile* file = nullptr;
    FileFacts facts;
    /// The last process that was seen to map it.
    Pid pid = -1;
    Nanoseconds mapped_at = 0;
    Nanoseconds next_check = 0;
    bool is_packaged = false;
    /// How many of `elf::file_parts` have been copied.
    size_t copied_parts = 0;
  };

  /// Copies parts while all copies stay within `limit`, and the new ones within `file_limit`. True if it has them all.
  bool copy_parts(WatchedFile& watched, uint64_t limit, uint64_t file_limit);
  /// Both return true if they closed it.
  bool close_if_overwritten(const WatchedFile& watched, const std::string& path);
  bool close_if_changed(WatchedFile& watched);

  CopyBudget budget_;
  std::mutex mutex_;
  std::map<const elf::ElfFile*, WatchedFile> open_files_;
  std::map<const elf::ElfFile*, Error> losses_;
  uint64_t copied_bytes_ = 0;
};

}  // namespace scorch::store
