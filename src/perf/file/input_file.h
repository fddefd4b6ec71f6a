#pragma once

#include <functional>
#include <map>
#include <memory>

#include "base/file.h"
#include "base/ids.h"
#include "perf/file/byte_source.h"
#include "perf/file/layout.h"

namespace scorch::perfdata {

/// A recording that can be read at any offset: a regular file, or bytes in memory. Copies share the descriptor.
class InputFile {
 public:
  explicit InputFile(Bytes bytes) : memory_(bytes), size_(bytes.size()) {}
  static Result<InputFile> adopt(FileDescriptor file);
  /// Copies the rest of a stream into a temporary file with no name. `on_copied`, if set, hears the bytes so far.
  static Result<InputFile> spool(ByteSource& stream, const std::function<void(uint64_t)>& on_copied);

  /// When it was opened.
  uint64_t size() const { return size_; }
  bool has_shrunk() const;
  /// When it had last been written to, as it was opened, in nanoseconds since 1970. 0 for bytes in memory.
  Nanoseconds modified_at() const { return modified_at_; }

  /// A copy of a section, or of as much of it as the file holds.
  Result<ByteBuffer> read(Section section) const;
  /// Makes `read` give `value` for the byte at `offset`.
  void correct(uint64_t offset, uint8_t value) { corrections_[offset] = value; }
  /// `section` must lie within the file, and the file must outlive the source, though not what it keeps.
  std::unique_ptr<ByteSource> source(Section section) const;

 private:
  InputFile() = default;
  Result<ByteBuffer> read_as_stored(Section section) const;

  std::shared_ptr<const FileDescriptor> file_;
  Bytes memory_;
  std::map<uint64_t, uint8_t> corrections_;
  uint64_t size_ = 0;
  Nanoseconds modified_at_ = 0;
};

}  // namespace scorch::perfdata
