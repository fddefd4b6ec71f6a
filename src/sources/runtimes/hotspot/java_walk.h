#pragma once

#include "code/unwind/generated_code.h"
#include "sources/runtimes/hotspot/vm.h"

namespace scorch::runtimes::hotspot {

/// As `unwind::GeneratedCode::walk`, for a stack that was copied at `time` and a frame in the VM's code cache.
unwind::GeneratedCode::Caller walk_java_frames(Vm& vm, Timestamp time, const unwind::GeneratedFrame& first,
                                               const unwind::StackCopy& stack, std::vector<uint64_t>& frames);

}  // namespace scorch::runtimes::hotspot
