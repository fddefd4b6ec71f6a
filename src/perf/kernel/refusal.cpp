#include <pwd.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "perf/kernel/capabilities.h"
#include "perf/kernel/core_refusal.h"
#include "perf/kernel/ibs_refusal.h"
#include "perf/kernel/open_event.h"
#include "perf/kernel/proc.h"

namespace scorch::kernel {
namespace {

std::string account_name(uid_t user) {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> storage{};
  getpwuid_r(user, &entry, storage.data(), storage.size(), &found);
  return found != nullptr ? found->pw_name : fmt::format("user {}", user);
}

/// Linux itself treats every level above 2 as 2. Debian's kernels from 3, and Ubuntu's from 4, refuse every event
/// there unless the caller has CAP_SYS_ADMIN. That check is older than CAP_PERFMON, which most of them ignore.
bool wants_administrator(const Circumstances& facts) {
  return facts.paranoid.value_or(2) > 2 && !facts.is_administrator;
}

std::string paranoid_fix(const Circumstances& facts, int needed) {
  const int64_t paranoid = facts.paranoid.value_or(2);
  if (!wants_administrator(facts)) {
    return fmt::format(
        "kernel.perf_event_paranoid is {}. Run with sudo, grant CAP_PERFMON, or run "
        "'sudo sysctl kernel.perf_event_paranoid={}'.",
        paranoid, needed);
  }
  return fmt::format(
      "kernel.perf_event_paranoid is {}{}. Run with sudo, or run 'sudo sysctl kernel.perf_event_paranoid={}'.",
      paranoid, facts.privileged ? ", at which this kernel wants CAP_SYS_ADMIN" : "", needed);
}

bool reads_tracepoint_fields(const EventSpec& spec) {
  return spec.attr.type == PERF_TYPE_TRACEPOINT && (spec.attr.sample_type & PERF_SAMPLE_RAW) != 0;
}

/// Nothing if neither the setting nor the target's owner explains the denial.
std::optional<std::string> explain_missing_privilege(const EventSpec& spec, const Placement& placement,
                                                     const Circumstances& facts, std::string_view verb) {
  if (facts.other_owner && !facts.privileged) {
    return fmt::format("cannot {} process {}: it belongs to {}. Run with sudo{}.", verb, placement.pid,
                       *facts.other_owner, wants_administrator(facts) ? "" : ", or grant CAP_PERFMON");
  }
  const std::optional<int> level = paranoid_level_to_advise(highest_paranoid_level(spec, placement), facts);
  if (!level) return std::nullopt;
  const std::string fix = paranoid_fix(facts, *level);
  if (facts.privileged || *level == 2) return fmt::format("cannot {} {}: {}", verb, spec.name, fix);
  if (reads_tracepoint_fields(spec)) return fmt::format("cannot {} the tracepoint {}: {}", verb, spec.name, fix);
  if (placement.tid < 0) {
    return fmt::format("cannot {} the whole system: {} A command of your own, or -p PID, needs less.", verb, fix);
  }
  if (!spec.attr.exclude_kernel) return fmt::format("cannot {} {} in the kernel: {}", verb, spec.name, fix);
  return fmt::format("cannot sample physical addresses: {}", fix);
}

std::string explain_denial(const EventSpec& spec, const Placement& placement, int code, const Circumstances& facts) {
  const char* verb = spec.attr.sample_period != 0 ? "sample" : "count";
  // The setting denies with EACCES, except for tracepoints. EPERM is what a container's seccomp filter answers.
  if (code == EPERM && spec.attr.type == PERF_TYPE_TRACEPOINT && !facts.privileged && facts.paranoid.value_or(2) > -1) {
    return fmt::format("cannot {} the tracepoint {}: {}", verb, spec.name, paranoid_fix(facts, -1));
  }
  if (code == EACCES) {
    if (const auto reason = explain_missing_privilege(spec, placement, facts, verb)) return *reason;
  }
  return fmt::format(
      "cannot {} {}: a security policy forbids it (seccomp, SELinux, lockdown, or a process that is not dumpable). In "
      "a container, add {} and allow perf_event_open{}.",
      verb, spec.name, facts.paranoid.value_or(2) > 2 ? "CAP_SYS_ADMIN" : "CAP_PERFMON",
      facts.is_administrator ? "" : "; otherwise run with sudo");
}

std::string explain_rejection(const EventSpec& spec, const Placement& placement, int code, const Circumstances& facts) {
  const perf_event_attr& attr = spec.attr;
  const bool on_cpu_pmu =
      attr.type == PERF_TYPE_HARDWARE || attr.type == PERF_TYPE_HW_CACHE || attr.type == PERF_TYPE_RAW;
  if (attr.freq && facts.max_sample_rate != 0 && attr.sample_freq > facts.max_sample_rate) {
    return fmt::format("{} Hz is above kernel.perf_event_max_sample_rate, {}. Use -F max, or raise that setting.",
                       attr.sample_freq, facts.max_sample_rate);
  }
  if (on_cpu_pmu && !facts.has_cpu_pmu) {
    return "this machine has no hardware counters, as is usual in a virtual machine. Use a software event such as "
           "cpu-clock.";
  }
  // Every kernel has the software events, so what is missing is the cgroup's state for perf events.
  if (code == ENOENT && placement.cgroup && attr.type == PERF_TYPE_SOFTWARE && attr.config <= PERF_COUNT_SW_DUMMY) {
    return fmt::format(
        "cgroup {} has no perf_event controller. In a hierarchy that nothing has set up, turn on any controller, as "
        "with 'echo +pids | sudo tee /sys/fs/cgroup/cgroup.subtree_control'.",
        placement.cgroup->name);
  }
  if (code == ENOENT || code == ENODEV || code == ENXIO) return "this machine does not have it. See 'scorch list'.";
  if (const auto reason = explain_ibs_rejection(spec, placement)) return *reason;
  if (const auto reason = explain_core_rejection(spec, code)) return *reason;
  if ((attr.sample_type & PERF_SAMPLE_BRANCH_STACK) != 0) {
    return "it cannot record branches here. That takes a hardware event on a CPU with LBR, BRS or BRBE.";
  }
  if (attr.precise_ip != 0) return "this CPU cannot sample it so precisely. Use fewer 'p' modifiers, or ':P'.";
  if (spec.is_uncore && placement.tid >= 0) return "its PMU counts for whole CPUs only. Add -a.";
  if (attr.type == PERF_TYPE_BREAKPOINT) return "the CPU cannot watch that address, length and kind of access.";
  if (spec.follows_leader) return "it cannot be counted together with the rest of its group. Use a smaller group.";
  if (attr.sample_period != 0)
    return "its PMU cannot sample it with these settings. Try counting it with 'scorch stat'.";
  return "the kernel rejects its settings. Check its terms and modifiers against 'scorch list'.";
}

std::string explain_cause(const EventSpec& spec, const Placement& placement, int code, const Circumstances& facts) {
  switch (code) {
    case ENOENT:
    case ENODEV:
    case ENXIO:
    case EINVAL:
    case EOPNOTSUPP:
      return explain_rejection(spec, placement, code, facts);
    case ESRCH:
      return fmt::format("thread {} has exited.", placement.tid);
    case ENFILE:
      return "the system has too many open files. Raise fs.file-max.";
    case EMFILE:
      return "too many open files: each event takes one per thread and CPU, and 'ulimit -n' is at its hard limit. "
             "Raise that with 'sudo prlimit --pid $$ --nofile=1048576', or choose fewer threads or CPUs.";
    case ENOSPC:
      return "all of the CPU's breakpoint registers are in use. Watch fewer addresses.";
    case EBUSY:
      return "another program has the PMU to itself. Stop that one first.";
    case EOVERFLOW:
      return "its stack depth is above kernel.perf_event_max_stack. Raise that setting.";
    case E2BIG:
      return "this kernel is too old for its settings.";
    default:
      return system_message(code);
  }
}

}  // namespace

Circumstances Circumstances::of(const Placement& placement) {
  const Proc proc;
  Circumstances facts{
      .paranoid = proc.setting("kernel/perf_event_paranoid"),
      .privileged = has_capability(CAP_PERFMON) || has_capability(CAP_SYS_ADMIN),
      .is_administrator = has_capability(CAP_SYS_ADMIN),
      .max_sample_rate = static_cast<uint64_t>(proc.setting("kernel/perf_event_max_sample_rate").value_or(0)),
      .has_cpu_pmu = has_hardware_counters()};
  const auto status = placement.tid > 0 ? proc.status(placement.tid) : std::nullopt;
  if (status && status->user != getuid()) facts.other_owner = account_name(status->user);
  return facts;
}

int highest_paranoid_level(const EventSpec& spec, const Placement& placement) {
  if (reads_tracepoint_fields(spec)) return -1;
  if (placement.tid < 0) return 0;
  return !spec.attr.exclude_kernel || (spec.attr.sample_type & PERF_SAMPLE_PHYS_ADDR) != 0 ? 1 : 2;
}

std::optional<int> paranoid_level_to_advise(int needed, const Circumstances& facts) {
  if (facts.privileged) return wants_administrator(facts) ? std::optional(2) : std::nullopt;
  return facts.paranoid.value_or(2) > needed ? std::optional(needed) : std::nullopt;
}

std::string explain_refusal(const EventSpec& spec, const Placement& placement, int code, const Circumstances& facts) {
  if (code == ENOSYS) {
    return fmt::format("cannot open {}: this kernel or sandbox has no perf events (CONFIG_PERF_EVENTS).", spec.name);
  }
  if (code == EACCES || code == EPERM) return explain_denial(spec, placement, code, facts);
  return fmt::format("cannot open {}: {}", spec.name, explain_cause(spec, placement, code, facts));
}

}  // namespace scorch::kernel
