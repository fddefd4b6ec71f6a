// Records for the code that was in the kernel before a recording began. They have time 0 and the trailer that `attr`
// calls for.
#pragma once

#include <linux/perf_event.h>

#include <string>

#include "base/bytes.h"
#include "perf/kernel/bpf_programs.h"

namespace scorch::capture {

/// The kernel's image, modules, BPF programs and their trampolines, from the kallsyms and modules files in `proc_root`.
///
/// The names of BPF code are at the very end of kallsyms, which takes the kernel 50 ms or more to print. It is read
/// that far unless `bpf` is known to be empty.
void synthesize_kernel(const perf_event_attr& attr, const std::string& proc_root,
                       const std::optional<kernel::BpfFunctionLengths>& bpf, ByteBuffer& out);

}  // namespace scorch::capture
