#pragma once

#include <string>

namespace scorch::kernel {

/// Where the kernel describes its events.
struct EventRoots {
  std::string sysfs;
  /// It need not exist.
  std::string tracefs;
  /// Whether to ask libpfm4, which knows only the processor that it runs on.
  bool vendor_names = false;
};

/// This machine's. As in perf, SYSFS_PATH and TRACEFS_PATH override them.
EventRoots system_event_roots();

}  // namespace scorch::kernel
