#include "apps/doctor/trials.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "base/text.h"
#include "code/store/binary_store.h"
#include "code/store/running_system.h"
#include "code/symbols/kernel_names.h"
#include "perf/kernel/bpf_programs.h"
#include "perf/kernel/cpus.h"
#include "perf/kernel/event_parser.h"
#include "perf/kernel/proc.h"
#include "perf/kernel/target_run.h"
#include "sources/capture/capture.h"

namespace scorch::doctor {
namespace {

/// `events` is as for `-e`, or empty for the default.
Result<Opened> try_capture(capture::CaptureOptions options, std::string_view events, Pid command_pid) {
  if (!events.empty()) {
    SCORCH_ASSIGN(const auto specs, kernel::parse_events(events));
    for (const kernel::EventSpec& spec : specs) {
      options.events.push_back({.spec = spec});
    }
  }
  SCORCH_ASSIGN(const capture::Capture opened, capture::Capture::open(std::move(options), command_pid));
  const kernel::EventSpec& first = opened.specs().front();
  return Opened{.event = first.name,
                .frequency = first.attr.sample_freq,
                .with_kernel = !first.attr.exclude_kernel,
                .stack_size = opened.stack_size(),
                .stack_advice = opened.stack_advice(),
                .bpf = opened.bpf_use()};
}

bool can_count_cycles(Pid pid) {
  auto specs = kernel::parse_events("cycles");
  return specs && std::ranges::any_of(*specs, [pid](kernel::EventSpec spec) {
           spec.attr.disabled = 1;
           return kernel::open_event_adapting(spec, {.tid = pid, .pid = pid}).has_value();
         });
}

void try_kernel_names(Trials& trials) {
  const kernel::Proc proc;
  const Result<FileDescriptor> program = kernel::load_idle_bpf_program();
  trials.bpf = {.loading = program.map([](const FileDescriptor&) {}),
                .jit_enable = proc.setting("net/core/bpf_jit_enable"),
                .jit_harden = proc.setting("net/core/bpf_jit_harden"),
                .jit_kallsyms = proc.setting("net/core/bpf_jit_kallsyms")};

  const std::string path = symbols::RunningKernel().kallsyms_path;
  const auto kallsyms = open_file(path, O_RDONLY).and_then([&](FileDescriptor file) {
    return symbols::Kallsyms::read(std::move(file), path);
  });
  trials.kernel_symbols = kallsyms.map([](const auto&) {});
  trials.bpf.lists_programs = kallsyms && (*kallsyms)->module("[bpf]") != nullptr;
}

std::string distribution_names() {
  const std::string text = read_file("/etc/os-release").value_or("");
  std::string names;
  for (const std::string_view line : split(text, '\n')) {
    if (!line.starts_with("ID=") && !line.starts_with("ID_LIKE=")) continue;
    names += fmt::format("{}{}", names.empty() ? "" : " ", line.substr(line.find('=') + 1));
  }
  std::erase(names, '"');
  return names;
}

DebugFileTrial try_debug_files() {
  const char* servers = std::getenv("DEBUGINFOD_URLS");
  DebugFileTrial trial{.has_server = servers != nullptr && !trimmed(servers).empty(),
                       .distribution = distribution_names()};
  store::BinaryStore binaries;
  // A static build of scorch maps no C library, so it is looked for where distributions put it.
  const char* processor = host_architecture == Architecture::aarch64 ? "aarch64" : "x86_64";
  for (const std::string& path :
       {fmt::format("/lib/{}-linux-gnu/libc.so.6", processor), std::string("/lib64/libc.so.6"),
        std::string("/lib/libc.so.6"), fmt::format("/lib/ld-musl-{}.so.1", processor)}) {
    const elf::ElfFile* file = binaries.file_at(path);
    if (file == nullptr) continue;
    trial.has_c_library = true;
    trial.found =
        binaries.debug_file({.kind = ModuleKind::file, .path = path, .build_id = file->build_id()}) != nullptr;
    break;
  }
  return trial;
}

}  // namespace

Result<Trials> run_trials() {
  Trials trials{.kernel_release = store::running_kernel_release(),
                .cpu_count = kernel::online_cpus().size(),
                .circumstances = kernel::Circumstances::of({}),
                .kptr_restrict = kernel::Proc().setting("kernel/kptr_restrict")};
  {
    // The command is forked as for a recording, but is never let go, so it need not exist.
    const kernel::Target command{.command = {"true"}};
    SCORCH_ASSIGN(const auto run, kernel::TargetRun::prepare(command));
    const Pid pid = run->command_pid();
    constexpr capture::StackMode no_stacks = capture::StackMode::none;
    trials.command = try_capture({.target = command, .bpf = capture::BpfUse::where_allowed}, "", pid);
    trials.cycles = try_capture({.target = command, .stacks = no_stacks}, "cycles", pid);
    trials.whole_system = try_capture({.target = {.all_cpus = true}, .stacks = no_stacks}, "", pid);
    trials.tracepoint = try_capture({.target = command, .stacks = no_stacks}, "sched:sched_switch", pid);
    trials.counts_cycles = can_count_cycles(pid);
  }
  trials.has_tracefs = access((kernel::system_event_roots().tracefs + "/events").c_str(), F_OK) == 0 || errno == EACCES;
  try_kernel_names(trials);
  trials.debug_files = try_debug_files();
  return trials;
}

}  // namespace scorch::doctor
