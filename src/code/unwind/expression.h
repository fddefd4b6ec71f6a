#pragma once

#include <optional>

#include "code/unwind/thread_copy.h"

namespace scorch::unwind {

/// Evaluates a DWARF expression from a call-frame rule. Those for registers start with the CFA on their stack.
Recovered evaluate_expression(Bytes expression, const Registers& registers, const StackCopy& stack,
                              std::optional<uint64_t> cfa = std::nullopt);

}  // namespace scorch::unwind
