#include "sources/counting/cpu_timers.h"

#include <unistd.h>

#include <cerrno>

#include "perf/kernel/cpus.h"
#include "perf/kernel/open_event.h"
#include "sources/counting/count.h"

namespace scorch::counting {

Result<> CpuTimers::watch(const Subject& subject, Pid pid, bool starts_at_exec) {
  const auto [place, is_new] = timers_.try_emplace(subject);
  if (!is_new) return {};

  // It counts nothing, and runs whenever its thread is on its CPU.
  kernel::EventSpec event{.name = "the time on each kind of core"};
  perf_event_attr& attr = event.attr;
  attr.type = PERF_TYPE_SOFTWARE;
  attr.config = PERF_COUNT_SW_DUMMY;
  attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  attr.exclude_kernel = 1;
  attr.exclude_hv = 1;
  attr.disabled = 1;
  attr.enable_on_exec = starts_at_exec;
  attr.inherit = subject.inherit;
  attr.inherit_thread = subject.inherit_thread;
  for (const int cpu : kernel::online_cpus()) {
    Result<FileDescriptor> file = kernel::open_event(event, {.tid = subject.tid, .pid = pid, .cpu = cpu});
    if (!file && file.error().system_code == ESRCH) break;
    if (!file) return Failure(file.error());
    place->second.push_back({std::move(*file), cpu, starts_at_exec});
  }
  return {};
}

void CpuTimers::start() const {
  for (const auto& [subject, timers] : timers_) {
    for (const Timer& timer : timers) {
      if (!timer.starts_at_exec) kernel::enable_event(timer.file.get());
    }
  }
}

void CpuTimers::stop() const {
  for (const auto& [subject, timers] : timers_) {
    for (const Timer& timer : timers) {
      kernel::disable_event(timer.file.get());
    }
  }
}

std::map<CpuTimers::Subject, CpuTimers::Times> CpuTimers::read() const {
  std::map<Subject, Times> times;
  for (const auto& [subject, timers] : timers_) {
    Times& own = times[subject];
    for (const Timer& timer : timers) {
      Count count;
      if (::read(timer.file.get(), &count, sizeof count) == sizeof count) own[timer.cpu] = count.running;
    }
  }
  return times;
}

}  // namespace scorch::counting
