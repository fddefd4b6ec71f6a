// Walks the stack of a thread of which only the stack pointer and the program counter are known.
//
// Most frames need no more. The first one that needs the frame pointer or the link register gets it from the code and
// the stack. Stacks are full of the records of calls that have returned, so a value counts only if the calls on the way
// to the root agree with it, and no other value does as well. Otherwise the stack ends there.
#pragma once

#include "code/unwind/walker.h"

namespace scorch::unwind {

/// Appends frames as `walk_stack` does. `stack` starts at `sp`.
StackEnd walk_blocked_stack(const Abi& abi, uint64_t sp, uint64_t pc, Bytes stack, CodeMap& code, RuleCache& cache,
                            std::vector<uint64_t>& frames, GeneratedCode* generated_code = nullptr);

}  // namespace scorch::unwind
