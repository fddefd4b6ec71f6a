#pragma once

#include "apps/cli/reading.h"
#include "views/annotate/annotate.h"

namespace scorch::cli {

/// Has annotations show misses and latency if `recording` tells of them, which takes a second read of its file.
Result<> add_memory_columns(annotate::Options& annotating, const ingest::Recording& recording,
                            const ReadingOptions& reading);

}  // namespace scorch::cli
