#include "code/process/locator.h"

namespace scorch::process {

bool Locator::select_slowly(Pid pid, Pid tid) {
  const ThreadState thread = machine_.thread_at(pid, tid, time_);
  const bool same_moment = version_ == machine_.version() && thread_.period.contains(time_);
  const bool same_space = same_moment && thread.space == thread_.space;
  if (!same_moment) kernel_.clear();
  if (!same_space) user_.clear();

  version_ = machine_.version();
  pid_ = pid;
  tid_ = tid;
  thread_ = thread;
  return same_space;
}

}  // namespace scorch::process
