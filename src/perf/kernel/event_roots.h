#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/ids.h"
#include "base/result.h"
#include "perf/kernel/event_spec.h"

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
  /// Whether the counters can take these events all at once. Without it, any four fit.
  std::function<bool(std::span<const EventSpec>)> accepts_group;
  /// Where the functions of that name start in a binary. Without it, there are no uprobes.
  std::function<Result<std::vector<FileOffset>>(const std::string& path, std::string_view name)> find_function;
};

/// This machine's. As in perf, SYSFS_PATH and TRACEFS_PATH override them.
EventRoots system_event_roots();

}  // namespace scorch::kernel
