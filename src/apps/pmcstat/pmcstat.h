// FreeBSD's pmcstat on Linux counters. docs/pmcstat.md is the reference.
#pragma once

#include <span>
#include <string>

#include "apps/pmcstat/status.h"

namespace scorch::pmcstat {

/// See `exit_status` for its errors.
Result<> run(std::span<const std::string> words, const Warn& warn, const Warn& say);

}  // namespace scorch::pmcstat
