#include "perf/kernel/event_roots.h"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "perf/kernel/open_event.h"

namespace scorch::kernel {
namespace {

std::string find_tracefs() {
  if (const char* path = std::getenv("TRACEFS_PATH")) return path;
  const bool mounted = access("/sys/kernel/tracing/events", F_OK) == 0 || errno == EACCES;
  if (!mounted && access("/sys/kernel/debug/tracing/events", F_OK) == 0) return "/sys/kernel/debug/tracing";
  return "/sys/kernel/tracing";
}

}  // namespace

EventRoots system_event_roots() {
  const char* sysfs = std::getenv("SYSFS_PATH");
  return {.sysfs = sysfs != nullptr ? sysfs : "/sys",
          .tracefs = find_tracefs(),
          .vendor_names = true,
          .can_open = can_open_on_cpu,
          .accepts_group = accepts_group};
}

}  // namespace scorch::kernel
