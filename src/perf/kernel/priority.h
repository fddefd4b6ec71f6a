// Beside many busy threads, a recorder at normal priority starves and its rings overflow.
#pragma once

#include <thread>

#include "base/result.h"

namespace scorch::kernel {

/// Gives the calling thread this nice value where that is allowed. In any case it asks for short turns, which recent
/// kernels reward with an earlier one.
void favour_this_thread(int nice);

Result<> make_realtime(std::thread& thread, int priority);
/// Whether this user has the right to it.
bool may_take_realtime();

/// Gives the calling thread the highest ordinary priority while it lives, where that is allowed. Opening, enabling and
/// disabling events takes several system calls for each thread of the target, and beside thousands of busy threads an
/// ordinary one waits seconds for its turns. Do not start a command meanwhile: it would inherit the priority.
class ScopedPriority {
 public:
  ScopedPriority();
  ScopedPriority(const ScopedPriority&) = delete;
  ScopedPriority& operator=(const ScopedPriority&) = delete;
  ~ScopedPriority();

 private:
  int earlier_nice_;
};

}  // namespace scorch::kernel
