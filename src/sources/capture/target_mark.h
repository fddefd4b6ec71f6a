// The event by which a BPF program tells the target's threads from all others. See sources/bpf/program/targets.h.
#pragma once

#include "perf/kernel/target.h"

namespace scorch::capture {

/// No other profiler's events have it, and no program can guess it.
uint64_t new_mark();

/// To be opened on each thread of `target`. It also times them.
kernel::EventSpec mark_spec(uint64_t mark, const kernel::Target& target);

}  // namespace scorch::capture
