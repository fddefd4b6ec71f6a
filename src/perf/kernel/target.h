// What to observe, and the places where events must be opened to observe it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/file.h"
#include "base/ids.h"
#include "perf/kernel/event_spec.h"

namespace scorch::kernel {

/// Threads are chosen by `pids` and `tids`, else CPUs by `all_cpus`, `cpus` and `cgroups`, else the command is the
/// target. A command beside another choice only bounds the time. `cpus` also narrows a choice of threads.
struct Target {
  std::vector<std::string> command;
  std::vector<Pid> pids;
  std::vector<Pid> tids;
  bool all_cpus = false;
  std::vector<int> cpus;
  /// Paths, absolute or below the cgroup file system.
  std::vector<std::string> cgroups;
  /// Whether threads and children that start later are followed.
  bool inherit = true;
  /// Whether the descendants of `pids` that already run are taken too.
  bool with_children = false;
  /// 0 means no limit.
  double duration_seconds = 0;
  /// What happens before this is left out, and the duration counts from then.
  double delay_seconds = 0;

  bool attaches() const { return !pids.empty() || !tids.empty(); }
  bool system_wide() const { return !attaches() && (all_cpus || !cpus.empty() || !cgroups.empty()); }
  /// Then events are opened disabled, with `enable_on_exec`.
  bool is_command() const { return !attaches() && !system_wide(); }
};

struct Cgroup {
  std::string name;
  FileDescriptor folder;
};

/// Where one descriptor counts: a thread, a CPU, a thread while on a CPU, or a cgroup on a CPU.
struct Placement {
  /// -1 for all.
  Pid tid = -1;
  /// The process of `tid`.
  Pid pid = -1;
  /// -1 for any.
  int cpu = -1;
  std::shared_ptr<const Cgroup> cgroup;
};

/// Sampling into rings needs a descriptor per thread and CPU; counting needs only one per thread.
enum class ThreadPlacement : uint8_t { any_cpu, each_cpu };

/// The places of a target as it is now, or why it does not exist. `command_pid` is that of its started command.
Result<std::vector<Placement>> place_target(const Target& target, Pid command_pid, ThreadPlacement threads);

/// Whether `spec` can be opened there, as far as its PMU's CPUs tell.
bool opens_at(const EventSpec& spec, const Placement& placement);

/// "process 812", "the whole system", ...
std::string describe(const Target& target);

}  // namespace scorch::kernel
