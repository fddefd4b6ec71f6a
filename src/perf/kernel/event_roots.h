#pragma once

#include <linux/perf_event.h>

#include <functional>
#include <string>

namespace scorch::kernel {

/// Where the kernel describes its events.
struct EventRoots {
  std::string sysfs;
  /// It need not exist.
  std::string tracefs;
  /// Whether to ask libpfm4, which knows only the processor that it runs on.
  bool vendor_names = false;
  /// Whether the kernel lets this thread open an event on a CPU. Without it, the kernel is taken to be a recent one.
  std::function<bool(const perf_event_attr&, int cpu)> can_open;
};

/// This machine's. As in perf, SYSFS_PATH and TRACEFS_PATH override them.
EventRoots system_event_roots();

}  // namespace scorch::kernel
