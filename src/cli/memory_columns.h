#pragma once

#include "annotate/annotate.h"
#include "cli/reading.h"

namespace scorch::cli {

/// Has annotations show misses and latency if `recording` tells of them, which takes a second read of its file.
Result<> add_memory_columns(annotate::Options& annotating, const ingest::Recording& recording,
                            const ReadingOptions& reading);

}  // namespace scorch::cli
