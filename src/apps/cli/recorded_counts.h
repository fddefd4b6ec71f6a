#pragma once

#include <string>

#include "apps/cli/command.h"
#include "apps/cli/reading_options.h"

namespace scorch::cli {

/// What `report` does with a file of `perf stat record`: it prints the counts as `stat` does, to the file `output` or
/// else to standard output.
Result<ExitStatus> print_recorded_counts(ingest::Recording& recording, const ReadingOptions& options,
                                         const std::string& format, const std::string& output, bool merge);

}  // namespace scorch::cli
