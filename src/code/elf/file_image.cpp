#include "code/elf/file_image.h"

#include <sys/mman.h>

#include <algorithm>
#include <tuple>
#include <utility>

namespace scorch::elf {
namespace {

constexpr int sparse_memory = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

}  // namespace

FileImage::~FileImage() {
  if (copy_ != nullptr) munmap(copy_, bytes().size());
}

void FileImage::release(Bytes part) const {
  const std::lock_guard lock(mutex_);
  if (!is_closed_) mapping_.release(part);
}

bool FileImage::copy(std::span<const Bytes> parts) {
  const std::lock_guard lock(mutex_);
  if (is_closed_) return false;
  if (copy_ == nullptr) {
    void* memory = mmap(nullptr, bytes().size(), PROT_READ | PROT_WRITE, sparse_memory, -1, 0);
    if (memory == MAP_FAILED) return false;
    // Huge pages would fill the gaps between the parts.
    madvise(memory, bytes().size(), MADV_NOHUGEPAGE);
    copy_ = static_cast<uint8_t*>(memory);
  }
  for (const Bytes part : parts) {
    std::ranges::copy(part, copy_ + (part.data() - bytes().data()));
    mapping_.release(part);
  }
  return true;
}

void FileImage::close_file() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(is_closed_, true)) return;
  // Each call replaces the mapping in one step, so a thread that is reading it sees no gap.
  void* start = const_cast<uint8_t*>(bytes().data());
  const size_t size = bytes().size();
  if (copy_ != nullptr && mremap(copy_, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) != MAP_FAILED) {
    copy_ = nullptr;
  } else {
    std::ignore = mmap(start, size, PROT_READ, sparse_memory | MAP_FIXED, -1, 0);
  }
}

}  // namespace scorch::elf
