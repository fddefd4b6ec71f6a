// What -G, -F, -g, -m and -M write.
#pragma once

#include "apps/pmcstat/arguments.h"
#include "apps/pmcstat/status.h"
#include "base/output.h"
#include "model/profile/profile.h"
#include "sources/ingest/recording.h"

namespace scorch::pmcstat {

/// Says what is missing from a log, with the fix in pmcstat's flags.
void warn_of_losses(uint64_t lost_samples, uint64_t throttles, const Warn& warn);
void warn_of_health(const profile::Profile& profile, bool filtered, const Warn& warn);

/// Runs any analysis but -T on a recording, and ends with the conversion statistics on `text`.
Result<> analyse(ingest::Recording& recording, const Arguments& arguments, Output& text, const Warn& warn);

/// -M. `images` is what follows its first line.
Result<> write_name_map(const Arguments& arguments, std::string_view images, Output& text);

}  // namespace scorch::pmcstat
