#pragma once

#include "base/file.h"

namespace scorch::perfdata {

/// Where a recording goes. A size limit or a closed socket gives an error here, never a signal.
class OutputFile {
 public:
  /// A stream is only appended to, from wherever its descriptor stands. A file is written from offset 0.
  OutputFile(FileDescriptor file, bool is_stream);

  uint64_t size() const { return size_; }
  Result<> append(Bytes bytes);
  /// For files only.
  Result<> overwrite(uint64_t offset, Bytes bytes);
  /// Gives back the space past `size`, as far as that is possible.
  void cut_to(uint64_t size);

 private:
  Result<> send(Bytes bytes);

  FileDescriptor file_;
  bool is_stream_;
  bool is_socket_ = false;
  uint64_t size_ = 0;
  uint64_t size_limit_ = UINT64_MAX;
};

}  // namespace scorch::perfdata
