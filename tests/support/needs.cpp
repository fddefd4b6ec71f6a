#include "support/needs.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <linux/bpf.h>
#include <linux/perf_event.h>
#include <mntent.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <utility>
#include <vector>

#include "support/paths.h"
#include "support/programs.h"

// After perf_event.h, which brings the kernel's integer types.
#include <linux/hw_breakpoint.h>

namespace scorch::test {
namespace {

/// The only needs that CI may lack, each with the reason. Any other skip fails there.
constexpr std::array<std::string_view, 6> excused_in_ci = {
    "the corpus",                  // Other people's recordings are not in the repository.
    "hardware counters",           // Only some virtual machines have a PMU.
    "IBS",                         // Only AMD's processors have it, and hypervisors rarely pass it on.
    "a build without sanitizers",  // CI runs the same tests in the release build too.
    "that version of Python",      // A distribution has one, and CI downloads no others.
    "a JDK 21 in $SCORCH_JDK_21",  // The same holds for Java.
};

/// Debian 12 has these and Debian 13 has not. Only on Debian 12 can CI be expected to provide them.
constexpr std::array<std::string_view, 3> only_in_debian_12 = {
    "the program clickhouse-server",
    "perf 6.1",
    "a version of mold that keeps the symbols of folded functions",
};

bool is_debian_12() {
  std::string version;
  std::ifstream("/etc/debian_version") >> version;
  return version.starts_with("12.");
}

bool may_skip_in_ci(const Need& need) {
  if (std::ranges::count(excused_in_ci, need.name) > 0) return true;
  return std::ranges::count(only_in_debian_12, need.name) > 0 && !is_debian_12();
}

/// A perf event, opened with the bare system call.
class ProbeEvent {
 public:
  struct Target {
    int pid = 0;
    int cpu = -1;
    unsigned long flags = 0;
  };

  ProbeEvent(perf_event_attr attr, Target target) {
    attr.size = sizeof attr;
    descriptor_ = static_cast<int>(syscall(SYS_perf_event_open, &attr, target.pid, target.cpu, -1, target.flags));
  }
  ProbeEvent(const ProbeEvent&) = delete;
  ProbeEvent& operator=(const ProbeEvent&) = delete;
  ~ProbeEvent() {
    if (is_open()) close(descriptor_);
  }

  bool is_open() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }

 private:
  int descriptor_ = -1;
};

perf_event_attr user_level_event(uint32_t type, uint64_t config) {
  perf_event_attr attr{};
  attr.type = type;
  attr.config = config;
  attr.exclude_kernel = 1;
  attr.exclude_hv = 1;
  return attr;
}

perf_event_attr stopped_clock(bool in_kernel_too) {
  perf_event_attr attr = user_level_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
  attr.exclude_kernel = in_kernel_too ? 0 : 1;
  attr.disabled = 1;
  return attr;
}

bool can_open(const perf_event_attr& attr, ProbeEvent::Target target) {
  return ProbeEvent(attr, target).is_open();
}

std::vector<std::string> cgroup_mounts() {
  std::vector<std::string> folders;
  FILE* table = setmntent("/proc/mounts", "r");
  if (table == nullptr) return folders;
  mntent entry{};
  std::array<char, 4096> text{};
  while (getmntent_r(table, &entry, text.data(), text.size()) != nullptr) {
    if (std::string_view(entry.mnt_type).starts_with("cgroup")) folders.emplace_back(entry.mnt_dir);
  }
  endmntent(table);
  return folders;
}

bool succeeds(const Arguments& command) {
  return run(command).status == 0;
}

bool succeeds_in_user_namespace(const std::string& script) {
  const ScratchFolder folder;
  return run({"unshare", "--map-root-user", "--mount", "sh", "-ec", script}, {.folder = folder.path()}).status == 0;
}

utsname running_system() {
  utsname system{};
  uname(&system);
  return system;
}

}  // namespace

namespace needs {

Need sampling() {
  return {"perf events", can_open(stopped_clock(false), {})};
}

Need kernel_sampling() {
  return {"perf events in the kernel and on whole CPUs", can_open(stopped_clock(true), {.pid = -1, .cpu = 0})};
}

Need hardware_counters() {
  // Some hypervisors let a counter open, and then it stays at zero.
  const ProbeEvent event(user_level_event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS), {});
  uint64_t count = 0;
  return {"hardware counters", event.is_open() && read(event.descriptor(), &count, sizeof count) > 0 && count > 0};
}

Need ibs() {
  perf_event_attr attr{};
  attr.sample_period = 0x10000;
  attr.disabled = 1;
  std::ifstream type("/sys/bus/event_source/devices/ibs_op/type");
  return {"IBS", type >> attr.type && can_open(attr, {})};
}

Need breakpoints() {
  const uint64_t watched = 0;
  perf_event_attr attr = user_level_event(PERF_TYPE_BREAKPOINT, 0);
  attr.bp_type = HW_BREAKPOINT_W;
  attr.bp_addr = reinterpret_cast<uintptr_t>(&watched);
  attr.bp_len = sizeof watched;
  return {"hardware breakpoints", can_open(attr, {})};
}

Need compiled_bpf() {
  const auto is_on = [](const char* setting) {
    int value = 0;
    std::ifstream(std::string("/proc/sys/net/core/") + setting) >> value;
    return value != 0;
  };
  std::array<uint32_t, 2> ids{};
  const bool may_list = syscall(SYS_bpf, BPF_PROG_GET_NEXT_ID, ids.data(), sizeof ids) == 0 || errno == ENOENT;
  return {"compiled BPF programs", may_list && is_on("bpf_jit_enable") && is_on("bpf_jit_kallsyms")};
}

Need bpf_sampling() {
  const bool has_types = access("/sys/kernel/btf/vmlinux", R_OK) == 0;
  return {"BPF programs on samples", compiled_bpf().is_met && kernel_sampling().is_met && has_types &&
                                         kernel_since(6, 4).is_met && x86_64_or_aarch64().is_met};
}

Need cgroup_events() {
  // The kernel accepts only a folder of the hierarchy that has the perf_event controller.
  const bool found = std::ranges::any_of(cgroup_mounts(), [](const std::string& folder) {
    const int cgroup = open(folder.c_str(), O_RDONLY | O_CLOEXEC);
    if (cgroup < 0) return false;
    const bool accepted = can_open(stopped_clock(true), {.pid = cgroup, .cpu = 0, .flags = PERF_FLAG_PID_CGROUP});
    close(cgroup);
    return accepted;
  });
  return {"perf events in cgroups", found};
}

Need large_rings() {
  const auto size = static_cast<size_t>((4 << 20) + sysconf(_SC_PAGESIZE));
  const auto cpus = static_cast<size_t>(sysconf(_SC_NPROCESSORS_ONLN));
  std::vector<void*> rings;
  while (rings.size() < cpus) {
    const ProbeEvent event(stopped_clock(false), {});
    void* ring = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, event.descriptor(), 0);
    if (ring == MAP_FAILED) break;
    rings.push_back(ring);
  }
  for (void* ring : rings) {
    munmap(ring, size);
  }
  return {"4 MiB of locked memory for each CPU", rings.size() == cpus};
}

Need perf_event_paranoid(int level) {
  int actual = 0;
  std::ifstream setting("/proc/sys/kernel/perf_event_paranoid");
  return {fmt::format("kernel.perf_event_paranoid={}", level), setting >> actual && actual == level};
}

Need kernel_since(int major, int minor) {
  std::pair<int, int> running;
  char dot = 0;
  std::istringstream(running_system().release) >> running.first >> dot >> running.second;
  return {fmt::format("Linux {}.{} or later", major, minor), running >= std::pair(major, minor)};
}

Need kernel_build_id() {
  // The type of a build id's note is 3, and its owner's name follows it.
  const uint32_t type = 3;
  const std::string note = std::string(reinterpret_cast<const char*>(&type), sizeof type) + "GNU";
  std::ostringstream notes;
  notes << std::ifstream("/sys/kernel/notes").rdbuf();
  return {"a kernel that shows its build id", notes.str().find(note) != std::string::npos};
}

Need x86_64() {
  return {"an x86-64 machine", std::string(running_system().machine) == "x86_64"};
}

Need x86_64_or_aarch64() {
  return {"an x86-64 or AArch64 machine", x86_64().is_met || std::string(running_system().machine) == "aarch64"};
}

Need pages_of_4_kib() {
  return {"pages of 4 KiB", sysconf(_SC_PAGESIZE) == 4096};
}

Need two_cpus() {
  cpu_set_t allowed;
  return {"two CPUs", sched_getaffinity(0, sizeof allowed, &allowed) == 0 && CPU_COUNT(&allowed) >= 2};
}

Need root() {
  return {"root", geteuid() == 0};
}

Need user_namespaces() {
  return {"user namespaces", succeeds_in_user_namespace("mount -t tmpfs none .; chroot / unshare --net true")};
}

Need pid_namespaces() {
  return {"pid namespaces",
          succeeds({"unshare", "--mount", "--pid", "--fork", "mount", "-t", "tmpfs", "none", "/tmp"})};
}

Need time_namespaces() {
  return {"time namespaces", succeeds({"unshare", "--time", "--monotonic", "1", "--fork", "true"})};
}

Need overlayfs() {
  return {"overlayfs in a user namespace",
          succeeds_in_user_namespace("mkdir top lower merged; mount -t tmpfs none top; "
                                     "mount -t overlay none -o lowerdir=top:lower merged")};
}

Need tracefs() {
  return {"tracefs", succeeds(with_tracefs({"test", "-d", "/sys/kernel/tracing/events/sched"}))};
}

Need program(std::string_view name) {
  return {fmt::format("the program {}", name), succeeds({"sh", "-c", "command -v \"$0\"", std::string(name)})};
}

Need other_python(std::string_view name) {
  return {"that version of Python", succeeds({std::string(name), "-c", ""})};
}

Need jdk_21() {
  const char* folder = std::getenv("SCORCH_JDK_21");
  return {"a JDK 21 in $SCORCH_JDK_21",
          folder != nullptr && access(fmt::format("{}/bin/java", folder).c_str(), X_OK) == 0};
}

Need library(const std::string& name) {
  // An allocator cannot be loaded into a running program, so this has the loader try it on another.
  return {"the library " + name, run({"env", "LD_PRELOAD=" + name, "true"}).err.empty()};
}

Need clickhouse_server() {
  // Debian puts it in /usr/sbin, which is not on an ordinary user's PATH.
  Need need = program("clickhouse-server");
  need.is_met = need.is_met || program("/usr/sbin/clickhouse-server").is_met;
  return need;
}

Need perf_6_1() {
  return {"perf 6.1", run({"perf", "--version"}).out.starts_with("perf version 6.1.")};
}

Need folded_symbols(std::string_view linker) {
  Need need = program(fmt::format("ld.{}", linker));
  if (!need.is_met) return need;
  const ScratchFolder folder;
  const Arguments flags = {"-ffunction-sections", "-fno-ipa-icf", fmt::format("-fuse-ld={}", linker), "-Wl,--icf=all"};
  const std::string symbols = output_of({"nm", build_workload(folder, "folded.c", flags)});
  return {fmt::format("a version of {} that keeps the symbols of folded functions", linker),
          symbols.find("count_apples") != std::string::npos && symbols.find("count_pears") != std::string::npos};
}

Need corpus() {
  return {"the corpus", corpus_folder().has_value()};
}

Need no_sanitizer() {
#ifdef SCORCH_SANITIZED
  return {"a build without sanitizers", false};
#else
  return {"a build without sanitizers", true};
#endif
}

}  // namespace needs

bool is_available(const Need& need) {
  const char* ci = std::getenv("CI");
  const bool in_ci = ci != nullptr && std::string_view(ci) == "true";
  if (in_ci && !need.is_met && !may_skip_in_ci(need)) {
    ADD_FAILURE() << "This test needs " << need.name << ", and may not skip in CI. Provide it, as "
                  << "scripts/install-dependencies does for programs, or excuse it in tests/support/needs.cpp.";
  }
  return need.is_met;
}

}  // namespace scorch::test
