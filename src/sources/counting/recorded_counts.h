// The counts in a file of `perf stat record`. The records are described in Linux's
// tools/lib/perf/include/perf/event.h.
#pragma once

#include <string>
#include <vector>

#include "perf/file/reader.h"
#include "sources/counting/stat_writer.h"

namespace scorch::counting {

/// Writes a table for each interval, or one for the whole run, by CPU if it was recorded with -A. Returns the warnings.
/// `merge` adds up the kinds of core of a hybrid processor.
Result<std::vector<std::string>> write_recorded_counts(perfdata::Reader& reader, StatWriter& writer, bool merge = true);

}  // namespace scorch::counting
