// Where the bytes of a function come from: its file, vmlinux, the running kernel or a jitdump file.
#pragma once

#include <string_view>

#include "base/module.h"
#include "views/annotate/annotate.h"

namespace scorch::annotate {

/// One stretch of code under a function's name.
struct Body {
  CodeAddress start;
  LinkAddress link_start{};
  uint64_t size = 0;
};

struct Code {
  ByteBuffer bytes;
  Architecture architecture = Architecture::other;
};

/// At most `body.size` bytes and never none, or why there are none, with the fix.
Result<Code> read_code(const profile::Profile& profile, const Body& body, store::BinaryStore& binaries,
                       symbols::Symbolizer& symbolizer, const RunningKernelFiles& running_kernel);

}  // namespace scorch::annotate
