// Turns a FreeBSD log into a perf.data recording, so that every view reads it.
#pragma once

#include <string>
#include <vector>

#include "sources/pmclog/log.h"

namespace scorch::store {
class BinaryStore;
}

namespace scorch::pmclog {

struct Translation {
  ByteBuffer recording;
  /// The kernel's file, if there is one.
  std::string kernel_path;
  std::vector<std::string> warnings;
};

/// A log says only where each binary starts, so the files below the `symfs` of `binaries` give the extents. Modules
/// are looked for beside the kernel, which is `boot/kernel/kernel` there unless `kernel_path` names another.
Result<Translation> translate(Bytes log, store::BinaryStore& binaries, const std::string& kernel_path);

}  // namespace scorch::pmclog
