#include "perf/kernel/event_clock.h"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <sstream>
#include <string>

#include "base/clock.h"
#include "base/file.h"

namespace scorch::kernel {
namespace {

/// How far this process's monotonic clock is ahead of the kernel's. It may be behind.
int64_t time_namespace_offset() {
  // timens_offsets describes the namespace that a process's children get. That is not its own after `unshare --time`
  // without a fork on older kernels, and then the parent's file describes ours.
  for (const std::string& folder : {std::string("/proc/self"), fmt::format("/proc/{}", getppid())}) {
    std::error_code unreadable;
    const std::filesystem::path own = std::filesystem::read_symlink("/proc/self/ns/time", unreadable);
    if (own != std::filesystem::read_symlink(folder + "/ns/time_for_children", unreadable)) continue;
    std::istringstream lines(read_file(folder + "/timens_offsets").value_or(""));
    std::string clock;
    int64_t seconds = 0;
    int64_t nanoseconds = 0;
    while (lines >> clock >> seconds >> nanoseconds) {
      // Linux 5.6 gives the clock's number.
      if (clock == "monotonic" || clock == "1") return seconds * 1'000'000'000 + nanoseconds;
    }
  }
  return 0;
}

}  // namespace

Timestamp event_time_now() {
  static const int64_t offset = time_namespace_offset();
  return read_clock(event_clock) - static_cast<Nanoseconds>(offset);
}

}  // namespace scorch::kernel
