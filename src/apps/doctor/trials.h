// Finds out what works by trying it with the code that records. No event is ever enabled, so nothing is sampled.
#pragma once

#include <optional>
#include <string>

#include "base/result.h"
#include "perf/kernel/open_event.h"
#include "sources/capture/ring_budget.h"

namespace scorch::doctor {

/// What `record` settled for.
struct Opened {
  std::string event;
  uint64_t frequency = 0;
  bool with_kernel = false;
  /// 0 where stacks follow frame pointers.
  uint32_t stack_size = 0;
  capture::RingAdvice stack_advice;
  /// See `Capture::bpf_use`.
  Result<> bpf;
};

struct BpfTrial {
  Result<> loading;
  /// Whether the kernel lists any BPF program with its address. The one that was loaded counts.
  bool lists_programs = false;
  /// The settings `net.core.bpf_jit_*`, which only root may read.
  std::optional<int64_t> jit_enable;
  std::optional<int64_t> jit_harden;
  std::optional<int64_t> jit_kallsyms;
};

struct DebugFileTrial {
  /// The C library stands for the system's libraries, since nearly every profile has it.
  bool has_c_library = false;
  bool found = false;
  /// DEBUGINFOD_URLS is set.
  bool has_server = false;
  /// ID and ID_LIKE of os-release, such as "ubuntu debian".
  std::string distribution;
};

struct Trials {
  std::string kernel_release;
  size_t cpu_count = 1;
  kernel::Circumstances circumstances;
  std::optional<int64_t> kptr_restrict;

  /// `record COMMAND`, and the same with `-e cycles`, with `-a`, and with a tracepoint.
  Result<Opened> command;
  Result<Opened> cycles;
  Result<Opened> whole_system;
  Result<Opened> tracepoint;
  bool has_tracefs = false;
  /// Some PMUs count, but cannot interrupt to take a sample.
  bool counts_cycles = false;
  Result<> kernel_symbols;
  BpfTrial bpf;
  DebugFileTrial debug_files;
};

/// Call it before any thread is started, as it prepares a `TargetRun`.
Result<Trials> run_trials();

}  // namespace scorch::doctor
