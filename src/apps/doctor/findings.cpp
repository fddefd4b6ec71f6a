#include "apps/doctor/findings.h"

#include <fmt/format.h>

#include <cerrno>

#include "base/shared_library.h"
#include "base/text.h"
#include "sources/bpf/support.h"

namespace scorch::doctor {
namespace {

constexpr const char* use_sudo = "sudo scorch ...";
constexpr const char* needs_sampling = "cannot be tried until sampling works";
/// Leaves room for the rest of a line.
constexpr size_t widest_name = 24;

struct Answer {
  Verdict verdict = Verdict::unknown;
  std::string detail;
  std::string fix;
  std::string refusal;
};

template <class Value>
std::string refusal_of(const Result<Value>& trial) {
  return trial ? "" : trial.error().message;
}

std::string set_paranoid(int level) {
  return fmt::format("sudo sysctl kernel.perf_event_paranoid={}", level);
}

/// For what a user without capabilities may do up to the paranoid level `needed`. `code` is that of the refusal.
std::string privilege_fix(const Trials& trials, int needed, int code) {
  const std::optional<int> level = kernel::paranoid_level_to_advise(needed, trials.circumstances);
  if (code == EACCES && level) return set_paranoid(*level);
  return trials.circumstances.is_administrator || code == ENOSYS ? "" : use_sudo;
}

/// Whether record fails for a reason that the paranoid level does not explain, so that other trials say nothing.
bool is_blocked(const Trials& trials) {
  return !trials.command &&
         (trials.command.error().system_code != EACCES || !kernel::paranoid_level_to_advise(2, trials.circumstances));
}

Answer on_sampling(const Trials& trials) {
  if (trials.command) {
    return {Verdict::yes, fmt::format("{} at {} Hz", shortened(printable(trials.command->event), widest_name),
                                      trials.command->frequency)};
  }
  const Error& error = trials.command.error();
  return {Verdict::no,
          is_blocked(trials) ? "record fails, with the message below" : "this user may open no event at all",
          privilege_fix(trials, 2, error.system_code), error.message};
}

Answer on_counters(const Trials& trials) {
  if (trials.cycles) return {Verdict::yes, "cycles can be counted and sampled"};
  const std::string refusal = refusal_of(trials.cycles);
  if (!trials.command) return {Verdict::unknown, needs_sampling, "", refusal};
  if (trials.counts_cycles) return {Verdict::partly, "cycles can be counted, but not sampled", "", refusal};
  if (trials.circumstances.has_cpu_pmu) {
    return {Verdict::no, "the kernel refuses cycles, and this says why:", "scorch record -e cycles true", refusal};
  }
  return {Verdict::no, "none here; in a VM, only its host can turn them on", "", refusal};
}

Answer on_stacks(const Trials& trials) {
  if (!trials.command) return {Verdict::unknown, needs_sampling};
  const Opened& opened = *trials.command;
  if (opened.stack_size == 0) return {Verdict::partly, "only by frame pointers on this architecture"};
  const std::string size = human_size(opened.stack_size);
  if (opened.stack_size > capture::largest_stack_size) return {Verdict::yes, size + " deep, copied by BPF"};
  if (opened.stack_size == capture::largest_stack_size) {
    return {Verdict::yes, fmt::format("{} deep, the most that the kernel copies", size)};
  }
  const capture::RingAdvice& advice = opened.stack_advice;
  if (advice.command.empty()) {
    return {Verdict::partly, size + " deep, to keep the rings small",
            fmt::format("scorch record {} ...", advice.option)};
  }
  const bool is_held = advice.limit == capture::RingAdvice::Limit::other_processes;
  return {Verdict::partly,
          fmt::format("{} deep: locked memory is {}", size, is_held ? "held by other programs" : "short"),
          advice.command};
}

Answer on_kernel_samples(const Trials& trials) {
  if (is_blocked(trials)) return {Verdict::unknown, needs_sampling};
  if (trials.command && trials.command->with_kernel) return {Verdict::yes, "time in the kernel"};
  return {Verdict::no, "time in the kernel is left out", privilege_fix(trials, 1, EACCES)};
}

/// The kernel shows its addresses to CAP_SYSLOG while `kptr_restrict` is below 2. Everyone else sees them only if that
/// is 0 and the paranoid level is at most 1.
std::string unhide_kernel_addresses(const Trials& trials) {
  const int64_t restriction = trials.kptr_restrict.value_or(0);
  if (trials.circumstances.is_administrator && restriction > 1) return "sudo sysctl kernel.kptr_restrict=1";
  std::string settings;
  if (restriction != 0) settings += " kernel.kptr_restrict=0";
  if (trials.circumstances.paranoid.value_or(2) > 1) settings += " kernel.perf_event_paranoid=1";
  return settings.empty() ? "" : "sudo sysctl" + settings;
}

Answer on_kernel_symbols(const Trials& trials) {
  if (trials.kernel_symbols) return {Verdict::yes, "from /proc/kallsyms"};
  const Error& error = trials.kernel_symbols.error();
  const std::string fix = error.system_code == 0 ? unhide_kernel_addresses(trials) : "";
  if (fix.empty()) return {Verdict::no, "/proc/kallsyms is missing, empty or closed", "", error.message};
  return {Verdict::no, "the kernel hides its addresses from this user", fix, error.message};
}

Answer on_whole_system(const Trials& trials) {
  if (trials.whole_system) return {Verdict::yes, "-a, -C, and top without a target"};
  const Error& error = trials.whole_system.error();
  if (is_blocked(trials)) return {Verdict::unknown, needs_sampling, "", error.message};
  return {Verdict::no, "no -a or -C, and top needs a target", privilege_fix(trials, 0, error.system_code),
          error.message};
}

Answer on_tracepoints(const Trials& trials) {
  if (trials.tracepoint) return {Verdict::yes, "such as -e sched:sched_switch"};
  const std::string refusal = refusal_of(trials.tracepoint);
  if (is_blocked(trials)) return {Verdict::unknown, needs_sampling, "", refusal};
  if (!trials.has_tracefs) {
    const bool is_enough = trials.circumstances.is_administrator;
    return {Verdict::no, is_enough ? "tracefs is not mounted" : "tracefs is not mounted; then record with sudo",
            "sudo mount -t tracefs nodev /sys/kernel/tracing", refusal};
  }
  if (trials.circumstances.is_administrator) {
    return {Verdict::no, "the kernel refuses them, and this says why:", "scorch record -e sched:sched_switch true",
            refusal};
  }
  return {Verdict::no, "closed to this user", use_sudo, refusal};
}

Answer on_bpf(const Trials& trials) {
  if (!trials.command) return {Verdict::unknown, needs_sampling};
  if (trials.command->bpf) return {Verdict::yes, "deep stacks, and short threads with cpu-clock"};
  const std::string& obstacle = trials.command->bpf.error().message;
  const bool lacks_privilege = obstacle == bpf::lack_of_privilege;
  return {Verdict::no, "deep stacks are cut, and short threads go unseen", lacks_privilege ? use_sudo : "", obstacle};
}

Answer on_bpf_names(const Trials& trials) {
  const BpfTrial& bpf = trials.bpf;
  if (bpf.lists_programs) return {Verdict::yes, "samples in BPF programs get their names"};
  if (!trials.kernel_symbols)
    return {Verdict::no, "naming BPF programs takes kernel symbols", on_kernel_symbols(trials).fix};
  if (bpf.jit_enable == 0) {
    return {Verdict::no, "BPF is interpreted, so programs have no names", "sudo sysctl net.core.bpf_jit_enable=1"};
  }
  std::string settings;
  if (bpf.jit_harden.value_or(0) != 0) settings += " net.core.bpf_jit_harden=0";
  if (bpf.jit_kallsyms == 0) settings += " net.core.bpf_jit_kallsyms=1";
  if (!settings.empty()) return {Verdict::no, "the kernel does not list BPF programs", "sudo sysctl" + settings};
  return {bpf.loading ? Verdict::no : Verdict::unknown, "the kernel lists no BPF program to name"};
}

std::string get_debug_files(const DebugFileTrial& trial) {
  for (const std::string_view name : split(trial.distribution, ' ')) {
    if (name == "debian") return "sudo apt install libc6-dbg";
    if (name == "fedora" || name == "rhel") return "sudo dnf debuginfo-install glibc";
    if (name == "alpine") return "sudo apk add musl-dbg";
  }
  if (trial.has_server || !SharedLibrary::is_supported()) return "install the C library's debug package";
  return "export DEBUGINFOD_URLS=URL  # your distribution's debuginfod server";
}

Answer on_debug_files(const Trials& trials) {
  const DebugFileTrial& trial = trials.debug_files;
  if (!trial.has_c_library) return {Verdict::unknown, "there is no C library here to try"};
  if (trial.found) return {Verdict::yes, "the C library has inner names and source lines"};
  const bool asked_server = trial.has_server && SharedLibrary::is_supported();
  return {Verdict::no,
          asked_server ? "none for the C library, nor from DEBUGINFOD_URLS"
                       : "the C library lacks inner names and source lines",
          get_debug_files(trial)};
}

}  // namespace

std::string_view name_of(Verdict verdict) {
  switch (verdict) {
    case Verdict::yes:
      return "yes";
    case Verdict::partly:
      return "partly";
    case Verdict::no:
      return "no";
    case Verdict::unknown:
      break;
  }
  return "unknown";
}

std::vector<Finding> findings_of(const Trials& trials) {
  std::vector<Finding> findings;
  const auto add = [&](const char* name, const char* title, const Answer& answer) {
    findings.push_back({name, title, answer.verdict, answer.detail, answer.fix, answer.refusal});
  };
  add("sampling", "Sampling", on_sampling(trials));
  add("counters", "Counters", on_counters(trials));
  add("stacks", "Stacks", on_stacks(trials));
  add("kernel-samples", "Kernel samples", on_kernel_samples(trials));
  add("kernel-symbols", "Kernel symbols", on_kernel_symbols(trials));
  add("bpf-names", "BPF names", on_bpf_names(trials));
  add("bpf", "Sampling with BPF", on_bpf(trials));
  add("whole-system", "Whole system", on_whole_system(trials));
  add("tracepoints", "Tracepoints", on_tracepoints(trials));
  add("debug-files", "Debug files", on_debug_files(trials));
  return findings;
}

std::string describe_machine(const Trials& trials) {
  const kernel::Circumstances& facts = trials.circumstances;
  const char* privilege = facts.is_administrator ? "CAP_SYS_ADMIN" : facts.privileged ? "CAP_PERFMON" : "no privilege";
  return fmt::format("Linux {}, {} CPU{}, {}, {}", shortened(printable(trials.kernel_release), widest_name),
                     trials.cpu_count, trials.cpu_count == 1 ? "" : "s",
                     facts.paranoid ? fmt::format("paranoid level {}", *facts.paranoid) : "no perf events", privilege);
}

std::string unexplained_failure(const Trials& trials) {
  return is_blocked(trials) ? refusal_of(trials.command) : "";
}

}  // namespace scorch::doctor
