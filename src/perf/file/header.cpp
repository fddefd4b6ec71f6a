#include "perf/file/header.h"

namespace scorch::perfdata {

Architecture Features::architecture() const {
  if (machine == "x86_64" || machine == "amd64") return Architecture::x86_64;
  if (machine == "aarch64" || machine == "arm64") return Architecture::aarch64;
  return Architecture::other;
}

}  // namespace scorch::perfdata
