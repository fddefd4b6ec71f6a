#pragma once

#include "base/bytes.h"
#include "base/file.h"
#include "base/ids.h"

namespace scorch::bpf {

/// Tells a loaded program which processes run Python. It keeps those that were sampled last, so nothing is ever
/// removed.
class RuntimeMap {
 public:
  RuntimeMap() = default;
  explicit RuntimeMap(FileDescriptor map) : map_(std::move(map)) {}

  /// For the thread's process and all that it forks, until they exec. It does nothing if the process has gone, or is
  /// still inside its own exec.
  void describe(Pid tid, Bytes description) const;

 private:
  FileDescriptor map_;
};

}  // namespace scorch::bpf
