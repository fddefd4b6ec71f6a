#pragma once

#include <utility>

#include "base/bytes.h"
#include "base/result.h"

namespace scorch {

/// A whole file, mapped for reading. If the file shrinks meanwhile, the part that is gone reads as zeros instead of
/// raising SIGBUS; a caller that needs to know compares the file's size afterwards.
class MappedFile {
 public:
  MappedFile() = default;
  static Result<MappedFile> map(int descriptor);

  MappedFile(MappedFile&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}
  MappedFile& operator=(MappedFile&& other) noexcept {
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~MappedFile();

  Bytes bytes() const { return bytes_; }

  /// Takes the pages of `part` out of this process's memory. They stay readable: the next access faults them back in.
  void release(Bytes part) const;

 private:
  explicit MappedFile(Bytes bytes) : bytes_(bytes) {}

  Bytes bytes_;
};

/// Has the kernel map a part of a file now. Prefetching works only on pages that are there.
void touch_pages(Bytes part);

}  // namespace scorch
