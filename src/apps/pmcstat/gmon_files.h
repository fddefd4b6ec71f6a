#pragma once

#include "apps/pmcstat/status.h"
#include "model/profile/profile.h"

namespace scorch::pmcstat {

/// -g: writes FOLDER/EVENT/BINARY.gmon in BSD's layout, and returns the lines of -M.
Result<std::string> write_gmon_files(const profile::Profile& profile, const std::string& folder, const Warn& warn);

}  // namespace scorch::pmcstat
