// Records for the processes that ran before a recording began. They have time 0 and the trailer that `attr` calls for.
#pragma once

#include <linux/perf_event.h>

#include <map>

#include "code/process/machine.h"
#include "perf/kernel/proc.h"

namespace scorch::capture {

/// A running process's threads and mappings: those with code, and with `attr.mmap_data` the others too.
void synthesize_process(const perf_event_attr& attr, const kernel::Proc& proc, Pid pid, ByteBuffer& out);

/// The same for `threads`, which gives each thread's process, as `machine` has them now, with their command lines.
void synthesize_known_state(const perf_event_attr& attr, const process::Machine& machine,
                            const std::map<Pid, Pid>& threads, ByteBuffer& out);

}  // namespace scorch::capture
