// What -G, -F, -g, -m and -M write.
#pragma once

#include "base/output.h"
#include "ingest/recording.h"
#include "pmcstat/arguments.h"
#include "pmcstat/status.h"

namespace scorch::pmcstat {

/// Runs any analysis but -T on a recording, and ends with the conversion statistics on `text`.
Result<> analyse(ingest::Recording& recording, const Arguments& arguments, Output& text, const Warn& warn);

/// -M. `images` is what follows its first line.
Result<> write_name_map(const Arguments& arguments, std::string_view images, Output& text);

}  // namespace scorch::pmcstat
