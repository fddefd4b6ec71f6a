// Finds the files in which runtimes name their generated code, and decides whether to believe them.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/file.h"
#include "base/module.h"

namespace scorch::store {

struct JitFile {
  FileDescriptor descriptor;
  std::string path;
  /// When it was last written to, in nanoseconds since 1970.
  Nanoseconds written_at = 0;
  /// How many nanoseconds its process's CLOCK_MONOTONIC is ahead of the kernel's, as in a time namespace. It is known
  /// only if the process was seen running.
  std::optional<int64_t> clock_offset;
};

/// Every method may be called from any thread. An error with `system_code` ENOENT means that there is no such file;
/// any other says why the file is not to be believed.
class JitFiles {
 public:
  /// The files of this machine say nothing about a recording from another: those are looked for under `symfs` only.
  /// `recorded_at` is when the recording ended, in nanoseconds since 1970; nothing while it is under way.
  explicit JitFiles(std::string symfs = {}, bool same_machine = true, std::optional<Nanoseconds> recorded_at = {});
  ~JitFiles();

  /// For recorders, while the process runs: when it first maps JIT code, and again when it maps a jitdump file. Notes
  /// its user, its age and its pid in its own namespace, and keeps its files reachable after its container has gone.
  void hold(const Module& module);
  /// Lets go of what `hold` kept.
  void forget(Pid pid);

  /// /tmp/perf-PID.map. `started` is when the process began, in nanoseconds since 1970, if the recording tells.
  Result<JitFile> open_perf_map(const Module& module, std::optional<Nanoseconds> started = {}) const;
  /// `Module::jitdump_path`.
  Result<JitFile> open_jitdump(const Module& module, std::optional<Nanoseconds> started = {}) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace scorch::store
