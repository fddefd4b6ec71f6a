// Puts assembled stacks into samples, in the form that a recording holds.
#pragma once

#include <optional>
#include <vector>

#include "code/process/locator.h"
#include "code/unwind/stack_assembler.h"
#include "perf/records/sample.h"

namespace scorch::capture {

/// The attribute that describes samples after `StackRewriter::rewrite`. It lacks the registers and the copy of the
/// stack that only served to find callers.
perf_event_attr with_unwound_stacks(perf_event_attr attr, Architecture architecture);

/// Whether samples need `StackRewriter::rewrite` to get from the one layout to the other.
inline bool needs_unwinding(const perf_event_attr& from, const perf_event_attr& to) {
  return (from.sample_type & ~to.sample_type & PERF_SAMPLE_REGS_USER) != 0;
}

/// Used by one thread.
class StackRewriter {
 public:
  StackRewriter(const process::Machine& machine, unwind::RuleLibrary& rules, Architecture architecture)
      : locator_(machine), assembler_(rules, architecture) {}

  /// Sets `sample.callchain` to the whole stack, marked with why it ends, and returns that reason. The chain is valid
  /// until the next call. `attr` describes the sample as it comes in; The rest is as for `StackAssembler::assemble`.
  records::StackEnd rewrite(const perf_event_attr& attr, records::Sample& sample, Words deferred = {},
                            const unwind::OtherStacks& copied = {});

  /// Names a process that is first seen inside its exec. Its registers then still point into the program that started
  /// it, which is no part of the recording.
  void expect_exec_of(Pid pid) { entering_pid_ = pid; }
  /// Whether this process is still awaited there, so that its stacks depend on the samples before them.
  bool expects_exec_of(Pid pid) const { return pid == entering_pid_; }

  /// What the last `rewrite` put into its sample.
  std::span<const uint64_t> chain() const { return chain_; }

 private:
  bool is_in_first_exec(const records::Sample& sample, std::span<const uint64_t> user_part);

  process::Locator locator_;
  unwind::StackAssembler assembler_;
  std::vector<uint64_t> chain_;
  std::optional<Pid> entering_pid_;
};

}  // namespace scorch::capture
