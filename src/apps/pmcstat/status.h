// pmcstat's exit codes, which are those of sysexits.h.
#pragma once

#include <sysexits.h>

#include <cerrno>
#include <functional>

#include "base/result.h"

namespace scorch::pmcstat {

/// Takes a line for standard error.
using Warn = std::function<void(std::string_view)>;

/// No such process, a bad pattern or a corrupt log.
inline Failure bad_data(std::string message) {
  return Failure(Error{.message = std::move(message), .system_code = EBADMSG});
}

/// The machine has no performance counters.
inline Failure unavailable(std::string message) {
  return Failure(Error{.message = std::move(message), .system_code = ENOSYS});
}

inline int exit_status(const Error& error) {
  if (error.is_usage) return EX_USAGE;
  if (error.system_code == EBADMSG || error.system_code == ESRCH) return EX_DATAERR;
  return error.system_code == ENOSYS ? EX_UNAVAILABLE : EX_OSERR;
}

}  // namespace scorch::pmcstat
