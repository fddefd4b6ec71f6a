#pragma once

#include <mutex>
#include <span>

#include "base/mapped_file.h"

namespace scorch::elf {

/// A mapped file that can be replaced by a copy in memory, at the same address. Pointers into it stay valid, while the
/// file may then be overwritten, and frees its disk space once it is deleted. Any thread may call it.
class FileImage {
 public:
  explicit FileImage(MappedFile mapping) : mapping_(std::move(mapping)) {}
  FileImage(const FileImage&) = delete;
  FileImage& operator=(const FileImage&) = delete;
  ~FileImage();

  Bytes bytes() const { return mapping_.bytes(); }
  /// Takes the pages of `part` out of memory, if the file is still there to bring them back.
  void release(Bytes part) const;

  /// Adds `parts` of `bytes()` to the copy. False if there is no memory for it, or the file has been closed.
  bool copy(std::span<const Bytes> parts);
  /// Puts the copy in the file's place. Whatever was not copied reads as zeros from then on.
  void close_file();

 private:
  MappedFile mapping_;
  mutable std::mutex mutex_;
  /// As large as the file, but only the pages that were written take memory.
  uint8_t* copy_ = nullptr;
  bool is_closed_ = false;
};

}  // namespace scorch::elf
