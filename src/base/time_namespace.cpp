#include "base/time_namespace.h"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <sstream>
#include <string>

#include "base/clock.h"
#include "base/file.h"

namespace scorch {
namespace {

std::optional<ClockOffsets> offsets_in(const std::string& process_folder) {
  std::istringstream lines(read_file(process_folder + "/timens_offsets").value_or(""));
  std::optional<ClockOffsets> offsets;
  std::string clock;
  int64_t seconds = 0;
  int64_t nanoseconds = 0;
  while (lines >> clock >> seconds >> nanoseconds) {
    if (!offsets) offsets.emplace();
    const int64_t offset = seconds * 1'000'000'000 + nanoseconds;
    // Linux 5.6 gives the clocks' numbers.
    if (clock == "monotonic" || clock == "1") offsets->monotonic = offset;
    if (clock == "boottime" || clock == "7") offsets->boottime = offset;
  }
  return offsets;
}

}  // namespace

std::optional<ClockOffsets> clock_offsets_of(Pid pid) {
  return offsets_in(fmt::format("/proc/{}", pid));
}

ClockOffsets own_clock_offsets() {
  // timens_offsets describes the namespace that a process's children get. That is not its own after `unshare --time`
  // without a fork on older kernels, and then the parent's file describes ours.
  std::error_code unreadable;
  const std::filesystem::path own = std::filesystem::read_symlink("/proc/self/ns/time", unreadable);
  for (const std::string& folder : {std::string("/proc/self"), fmt::format("/proc/{}", getppid())}) {
    if (own != std::filesystem::read_symlink(folder + "/ns/time_for_children", unreadable)) continue;
    if (const auto offsets = offsets_in(folder)) return *offsets;
  }
  return {};
}

Nanoseconds boot_time() {
  return read_clock(CLOCK_REALTIME) - read_clock(CLOCK_BOOTTIME) +
         static_cast<Nanoseconds>(own_clock_offsets().boottime);
}

}  // namespace scorch
