#pragma once

#include <span>

#include "base/bytes.h"
#include "base/result.h"
#include "perf/kernel/event_roots.h"
#include "perf/kernel/event_spec.h"

namespace scorch::kernel {

/// The body of perf.data's TRACING_DATA feature: the layout of each tracepoint among `events`, from which a reader
/// decodes its fields. Empty if there is none. Unlike perf's, it lists no other process's name.
Result<ByteBuffer> tracing_data(std::span<const EventSpec> events, const EventRoots& roots = system_event_roots());

}  // namespace scorch::kernel
