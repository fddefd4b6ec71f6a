// The options that choose events and metrics, shared by stat, record and top.
#pragma once

#include <string>
#include <vector>

#include "apps/cli/command.h"
#include "base/module.h"
#include "perf/kernel/event_roots.h"
#include "perf/metrics/choice.h"

namespace scorch::cli {

/// -e and --filter. `filters` gets the filter of each list, for as many as have any.
std::vector<Option> event_options(std::string help, std::vector<std::string>& lists, std::vector<std::string>& filters);

/// --metric
Option own_metric_option(std::vector<metrics::OwnMetric>& own);
/// That, -M, --topdown and --td-level
std::vector<Option> metric_options(metrics::Request& request);

/// This machine's, with what it takes to find a function for a uprobe.
kernel::EventRoots event_roots();

/// --all-user, --all-kernel
std::vector<Option> level_options(CpuLevel& level);

}  // namespace scorch::cli
