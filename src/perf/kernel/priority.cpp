#include "perf/kernel/priority.h"

#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>

#include "perf/kernel/capabilities.h"

namespace scorch::kernel {
namespace {

/// The kernel's `sched_attr`, whose header clashes with the C library's.
struct SchedulingAttributes {
  uint32_t size = sizeof(SchedulingAttributes);
  uint32_t policy = SCHED_OTHER;
  uint64_t flags = 0;
  int32_t nice = 0;
  uint32_t priority = 0;
  uint64_t slice_nanoseconds = 0;
  uint64_t deadline = 0;
  uint64_t period = 0;
};

}  // namespace

void favour_this_thread(int nice) {
  if (sched_getscheduler(0) != SCHED_OTHER) return;
  setpriority(PRIO_PROCESS, 0, nice);
  const SchedulingAttributes attributes{.nice = getpriority(PRIO_PROCESS, 0), .slice_nanoseconds = 300'000};
  syscall(SYS_sched_setattr, 0, &attributes, 0);
}

ScopedPriority::ScopedPriority() : earlier_nice_(getpriority(PRIO_PROCESS, 0)) {
  setpriority(PRIO_PROCESS, 0, -20);
}

ScopedPriority::~ScopedPriority() {
  setpriority(PRIO_PROCESS, 0, earlier_nice_);
}

Result<> make_realtime(std::thread& thread, int priority) {
  const sched_param parameters{.sched_priority = priority};
  const int code = pthread_setschedparam(thread.native_handle(), SCHED_FIFO, &parameters);
  if (code == 0) return {};
  return fail("cannot take real-time priority {}: {}. Run with sudo, raise 'ulimit -r', or leave out -r.", priority,
              system_message(code));
}

bool may_take_realtime() {
  rlimit limit{};
  return has_capability(CAP_SYS_NICE) || (getrlimit(RLIMIT_RTPRIO, &limit) == 0 && limit.rlim_cur != 0);
}

}  // namespace scorch::kernel
