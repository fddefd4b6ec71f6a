// What scorch needs of a language's runtime, whose frames a native stack does not show. Each runtime is a folder that
// implements this, and has a row in finder.cpp. See docs/internals/runtimes.md.
#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "base/ids.h"
#include "base/result.h"
#include "code/unwind/other_stacks.h"
#include "sources/runtimes/code_table.h"

namespace scorch::runtimes {

/// One call of the evaluator, which is the native function that runs a runtime's frames.
struct EvaluatorCall {
  /// Its frames end before this index of `Stack::frames`, and start where those of the call before it end.
  size_t frames_end = 0;
  /// An address inside its native frame, or 0 if the runtime keeps none.
  uint64_t stack_address = 0;
};

/// All of a thread's frames. Both lists start with the innermost.
struct Stack {
  std::vector<Frame> frames;
  std::vector<EvaluatorCall> calls;
};

/// What a runtime's part of the BPF program sent with one sample.
struct SampledFrames {
  /// The layout of both is the runtime's own. Code is described only the first time that it is seen.
  std::vector<Bytes> frames;
  std::vector<Bytes> codes;
  /// The process's memory that `codes` point to.
  std::vector<unwind::StackPiece> memory;
};

/// A thread, and where its process has loaded the runtime.
struct Thread {
  Pid tid = -1;
  /// A run-time address minus this is a link-time address.
  uint64_t load_bias = 0;
};

/// One binary of a runtime, for all the processes that run it. Any thread may call it. It never stops a process or
/// writes to one, and trusts nothing that it reads there.
class Runtime {
 public:
  virtual ~Runtime() = default;

  /// For messages, such as "Python".
  virtual std::string_view name() const = 0;
  virtual bool is_evaluator(LinkAddress address) const = 0;

  /// What its part of the BPF program must know of a process.
  virtual ByteBuffer describe_for_bpf(uint64_t load_bias) const = 0;
  virtual Result<Stack> decode(const Thread& thread, const SampledFrames& sampled) = 0;
  /// Reads the frames that the thread has now. It may be running, so the result can be torn. The error has the code
  /// EPERM if the kernel does not let this user read the process.
  virtual Result<Stack> read(const Thread& thread) = 0;
};

/// Null for a file that holds no runtime of the kind that was looked for, and an error for a version that is not known.
using FoundRuntime = Result<std::shared_ptr<Runtime>>;

}  // namespace scorch::runtimes
