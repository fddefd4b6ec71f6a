// The events behind `record --mem`, and the rules of AMD's Instruction-Based Sampling.
#pragma once

#include <string>
#include <vector>

#include "perf/kernel/event_roots.h"
#include "sources/capture/options.h"

namespace scorch::capture {

/// What a memory report reads of a sample.
inline constexpr uint64_t memory_fields = PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT_STRUCT;

/// The best that the machine has for sampling loads and stores, as values of `-e`.
Result<std::vector<std::string>> memory_events(const kernel::EventRoots& roots);

/// Fits the IBS events among `options.events` to the hardware, or says why the kernel would refuse them. Returns
/// warnings about what it changed.
Result<std::vector<std::string>> apply_ibs_rules(CaptureOptions& options, const kernel::EventRoots& roots);

}  // namespace scorch::capture
