#pragma once

#include <optional>

#include "code/symbols/symbolizer.h"

namespace scorch::symbols {

/// The line of the instruction at `offset` in `function`, from the body of its JIT_CODE_DEBUG_INFO record. The file's
/// name points into the record or into the function's name.
std::optional<SourceFrame> jitdump_line_at(ByteCursor body, const Symbol& function, uint64_t offset, bool from_v8);

}  // namespace scorch::symbols
