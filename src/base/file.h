// Descriptors, and whole-file reads and writes.
#pragma once

#include <string>
#include <utility>

#include "base/bytes.h"
#include "base/result.h"

namespace scorch {

class FileDescriptor {
 public:
  FileDescriptor() = default;
  explicit FileDescriptor(int number) : number_(number) {}
  FileDescriptor(FileDescriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~FileDescriptor();

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

/// `open`, close-on-exec, for a path that the user gave.
Result<FileDescriptor> open_file(const std::string& path, int flags, unsigned mode = 0);

/// Opens a path that a recording or a profiled process named. Anything but a regular file is refused before it is
/// opened, so a FIFO cannot block and a device sees no `open`.
Result<FileDescriptor> open_regular_file(const std::string& path);

/// One `read` of up to `into.size()` bytes, repeated if a signal interrupts it. Returns 0 at the end of the file.
Result<size_t> read_some(int descriptor, std::span<uint8_t> into);

/// Reads to the end. Also suits /proc and /sys, whose files state no size.
Result<std::string> read_all(int descriptor);
Result<std::string> read_file(const std::string& path);

Result<> write_all(int descriptor, Bytes bytes);

}  // namespace scorch
