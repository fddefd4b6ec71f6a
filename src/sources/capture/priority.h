// Beside many busy threads, a recorder at normal priority starves and its rings overflow.
#pragma once

#include <thread>

#include "base/result.h"

namespace scorch::capture {

/// Gives the calling thread this nice value where that is allowed. In any case it asks for short turns, which recent
/// kernels reward with an earlier one.
void favour_this_thread(int nice);

Result<> make_realtime(std::thread& thread, int priority);

}  // namespace scorch::capture
