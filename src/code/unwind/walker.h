// The pure core of the unwinder. It opens nothing and knows no process.
#pragma once

#include <vector>

#include "code/unwind/code_cursor.h"
#include "code/unwind/thread_copy.h"
#include "perf/records/sample.h"
#include "perf/records/stack_end.h"

namespace scorch::unwind {

Registers by_dwarf_number(const Abi& abi, const records::SampledRegisters& sampled);

/// Appends the frames of one sample: see `Unwinder::unwind`.
StackEnd walk_stack(const Abi& abi, const records::SampledRegisters& sampled, Bytes stack, CodeMap& code,
                    RuleCache& cache, std::vector<uint64_t>& frames, const OtherStacks& others = {});

struct WalkOutcome {
  StackEnd end = StackEnd::root;
  /// With `StackEnd::no_unwind_rule`: the stack pointer of the frame whose caller was not found.
  uint64_t last_sp = 0;
};

/// The same as `walk_stack`, for registers that are already sorted by number. `is_narrow` means a 32-bit program.
WalkOutcome walk_registers(const Abi& abi, const Registers& registers, Bytes stack, CodeMap& code, RuleCache& cache,
                           std::vector<uint64_t>& frames, const OtherStacks& others = {}, bool is_narrow = false);

/// `link` without its signature. Nothing unless it can be a return address.
std::optional<uint64_t> as_return_address(const Abi& abi, uint64_t link, CodeMap& code, RuleCache& cache);

}  // namespace scorch::unwind
