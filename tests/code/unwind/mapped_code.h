#pragma once

#include <sys/mman.h>

#include "code/process/machine.h"
#include "perf/kernel/proc.h"
#include "perf/records/sideband.h"

namespace scorch::unwind {

/// Tells `machine` of the code of a running process, at time 1.
inline void map_code_of(Pid pid, process::Machine& machine) {
  for (const kernel::ProcMapping& mapping : kernel::Proc().mappings(pid)) {
    if ((mapping.protection & PROT_EXEC) == 0) continue;
    const records::Mmap mmap = {.pid = pid,
                                .tid = pid,
                                .start = RuntimeAddress{mapping.start},
                                .length = mapping.end - mapping.start,
                                .page_offset = mapping.offset,
                                .protection = mapping.protection,
                                .path = mapping.path};
    ByteBuffer record;
    records::append_mmap({}, mmap, {}, record);
    machine.apply(records::RecordView(record.data()), 1);
  }
}

}  // namespace scorch::unwind
