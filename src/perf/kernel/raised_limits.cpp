#include "perf/kernel/raised_limits.h"

namespace scorch::kernel {

RaisedLimits::RaisedLimits() {
  getrlimit(RLIMIT_NOFILE, &descriptors_);
  getrlimit(RLIMIT_MEMLOCK, &locked_memory_);
  const rlimit most_descriptors{.rlim_cur = descriptors_.rlim_max, .rlim_max = descriptors_.rlim_max};
  const rlimit most_memory{.rlim_cur = locked_memory_.rlim_max, .rlim_max = locked_memory_.rlim_max};
  setrlimit(RLIMIT_NOFILE, &most_descriptors);
  setrlimit(RLIMIT_MEMLOCK, &most_memory);
}

void RaisedLimits::restore() const {
  setrlimit(RLIMIT_NOFILE, &descriptors_);
  setrlimit(RLIMIT_MEMLOCK, &locked_memory_);
}

}  // namespace scorch::kernel
