#include "perf/kernel/target.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "perf/kernel/cpus.h"
#include "perf/kernel/proc.h"

namespace scorch::kernel {
namespace {

/// A version 1 hierarchy with the perf_event controller takes it away from the unified one.
std::string cgroup_mount_point() {
  std::string unified;
  const std::string mounts = read_file("/proc/self/mounts").value_or("");
  for (const std::string_view line : split(mounts, '\n')) {
    const std::vector<std::string_view> fields = split(line, ' ');
    if (fields.size() < 4) continue;
    if (fields[2] == "cgroup" && fields[3].find("perf_event") != std::string_view::npos) return std::string(fields[1]);
    if (fields[2] == "cgroup2" && unified.empty()) unified = fields[1];
  }
  return unified;
}

Result<std::shared_ptr<const Cgroup>> open_cgroup(const std::string& name) {
  const std::string root = cgroup_mount_point();
  if (root.empty()) return fail("cannot use cgroup {}: no cgroup file system is mounted", name);
  auto folder = open_file(name.starts_with(root) ? name : root + "/" + name, O_RDONLY | O_DIRECTORY);
  if (!folder) {
    return fail("cannot open cgroup {}: {}. Give a folder below {}, as /proc/PID/cgroup shows it.", name,
                system_message(folder.error().system_code), root);
  }
  return std::make_shared<const Cgroup>(Cgroup{.name = name, .folder = std::move(*folder)});
}

Result<std::vector<int>> chosen_cpus(const Target& target) {
  std::vector<int> online = online_cpus();
  for (const int cpu : target.cpus) {
    if (!std::ranges::binary_search(online, cpu)) {
      return fail("CPU {} is not online. /sys/devices/system/cpu/online lists those that are.", cpu);
    }
  }
  if (target.cpus.empty()) return online;
  return target.cpus;
}

/// The process of each thread.
Result<std::map<Pid, Pid>> attached_threads(const Target& target) {
  const Proc proc;
  std::map<Pid, Pid> threads;
  const auto add_threads = [&](Pid pid, const ThreadStatus& status) {
    for (const Pid tid : proc.threads(pid)) {
      if (tid != pid || !status.is_zombie) threads[tid] = status.pid;
    }
  };
  for (const Pid pid : target.pids) {
    const auto status = proc.status(pid);
    if (!status || !proc.process_is_alive(pid)) return fail("there is no running process {}", pid);
    add_threads(pid, *status);
  }
  for (const Pid pid : target.with_children ? proc.descendants(target.pids) : std::vector<Pid>()) {
    if (const auto status = proc.status(pid)) add_threads(pid, *status);
  }
  for (const Pid tid : target.tids) {
    const auto status = proc.status(tid);
    if (!status || status->is_zombie) return fail("there is no running thread {}", tid);
    threads[tid] = status->pid;
  }
  return threads;
}

Result<std::vector<Placement>> place_on_cpus(const Target& target, const std::vector<int>& cpus) {
  std::vector<std::shared_ptr<const Cgroup>> cgroups;
  for (const std::string& name : target.cgroups) {
    SCORCH_ASSIGN(auto cgroup, open_cgroup(name));
    cgroups.push_back(std::move(cgroup));
  }
  if (cgroups.empty()) cgroups.emplace_back();

  std::vector<Placement> placements;
  for (const auto& cgroup : cgroups) {
    for (const int cpu : cpus) {
      placements.push_back({.cpu = cpu, .cgroup = cgroup});
    }
  }
  return placements;
}

}  // namespace

Result<std::vector<Placement>> place_target(const Target& target, Pid command_pid, ThreadPlacement threads) {
  SCORCH_ASSIGN(std::vector<int> cpus, chosen_cpus(target));
  if (target.system_wide()) return place_on_cpus(target, cpus);

  if (threads == ThreadPlacement::any_cpu && target.cpus.empty()) cpus = {-1};
  std::map<Pid, Pid> processes{{command_pid, command_pid}};
  if (target.attaches()) {
    SCORCH_ASSIGN(processes, attached_threads(target));
  }
  std::vector<Placement> placements;
  for (const auto& [tid, pid] : processes) {
    for (const int cpu : cpus) {
      placements.push_back({.tid = tid, .pid = pid, .cpu = cpu});
    }
  }
  return placements;
}

bool opens_at(const EventSpec& spec, const Placement& placement) {
  return spec.cpus.empty() || placement.cpu < 0 || std::ranges::count(spec.cpus, placement.cpu) != 0;
}

std::string describe(const Target& target) {
  if (!target.pids.empty()) {
    return fmt::format("process {}{}", fmt::join(target.pids, ","), target.with_children ? " and children" : "");
  }
  if (!target.tids.empty()) return fmt::format("thread {}", fmt::join(target.tids, ","));
  if (!target.cgroups.empty()) return fmt::format("cgroup {}", fmt::join(target.cgroups, ","));
  if (!target.cpus.empty()) return fmt::format("CPU {}", fmt::join(target.cpus, ","));
  if (target.all_cpus) return "the whole system";
  return fmt::format("{}", fmt::join(target.command, " "));
}

}  // namespace scorch::kernel
