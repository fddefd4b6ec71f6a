// Records for what existed before a recording began. They have time 0 and the trailer that `attr` calls for.
#pragma once

#include <linux/perf_event.h>

#include <map>
#include <string>

#include "code/process/machine.h"
#include "perf/kernel/proc.h"

namespace scorch::capture {

/// The kernel's image and modules, from the kallsyms and modules files in `proc_root`.
void synthesize_kernel(const perf_event_attr& attr, const std::string& proc_root, ByteBuffer& out);

/// A running process's threads and mappings: those with code, and with `attr.mmap_data` the others too.
void synthesize_process(const perf_event_attr& attr, const kernel::Proc& proc, Pid pid, ByteBuffer& out);

/// The same for `threads`, which gives each thread's process, as `machine` has them now.
void synthesize_known_state(const perf_event_attr& attr, const process::Machine& machine,
                            const std::map<Pid, Pid>& threads, ByteBuffer& out);

}  // namespace scorch::capture
