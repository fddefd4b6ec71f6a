// Replaces the registers and stack memory of samples by the call chain that they unwind to.
#pragma once

#include <vector>

#include "code/process/locator.h"
#include "code/unwind/unwinder.h"
#include "perf/records/sample.h"

namespace scorch::capture {

/// The attribute that describes samples after `StackRewriter::rewrite`. One without raw stacks stays as it is.
perf_event_attr with_unwound_stacks(perf_event_attr attr);

/// Used by one thread.
class StackRewriter {
 public:
  StackRewriter(const process::Machine& machine, unwind::RuleLibrary& rules, Architecture architecture)
      : locator_(machine), unwinder_(rules, architecture) {}

  /// Joins the user frames to the kernel's. `sample.callchain` is valid until the next call. False if the stack could
  /// not be followed to its root, which the chain then says too.
  bool rewrite(records::Sample& sample);

  /// Names a process that is first seen inside its exec. Its registers then still point into the program that started
  /// it, which is no part of the recording.
  void expect_exec_of(Pid pid) { entering_pid_ = pid; }

 private:
  bool is_entering(const records::Sample& sample, std::span<const uint64_t> user_frames);

  process::Locator locator_;
  unwind::Unwinder unwinder_;
  std::vector<uint64_t> chain_;
  std::optional<Pid> entering_pid_;
};

}  // namespace scorch::capture
