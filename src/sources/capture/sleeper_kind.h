#pragma once

#include "perf/kernel/blocked_thread.h"
#include "perf/records/wait.h"

namespace scorch::capture {

/// What a thread of that process waits for, as far as /proc tells.
records::WaitKind kind_of_sleeper(Pid pid, const kernel::BlockedThread& blocked);

}  // namespace scorch::capture
