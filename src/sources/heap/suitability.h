#pragma once

#include "base/result.h"
#include "perf/kernel/target.h"

namespace scorch::heap {

/// Fails, with the reason, if a preloaded library would not see the target's allocations. It cannot know what the
/// command will start in turn.
Result<> check_target(const kernel::Target& target);

}  // namespace scorch::heap
