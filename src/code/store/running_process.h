#pragma once

#include <sys/types.h>

#include <optional>

#include "base/ids.h"

namespace scorch::store {

/// What /proc says of a process.
struct RunningProcess {
  /// The user that it creates files as.
  uid_t user = 0;
  /// The pid that it knows itself by, which differs in a container.
  Pid own_pid = 0;
  /// In nanoseconds since 1970, to within a clock tick.
  Nanoseconds started = 0;
};

/// Nothing if it has gone.
std::optional<RunningProcess> running_process(Pid pid);

}  // namespace scorch::store
