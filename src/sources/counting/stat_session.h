// All that `scorch stat` does, from event names to printed tables.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/module.h"
#include "base/output.h"
#include "perf/kernel/event_roots.h"
#include "perf/kernel/target_run.h"
#include "perf/metrics/plan.h"
#include "sources/counting/stat_writer.h"

namespace scorch::counting {

struct StatOptions {
  kernel::Target target;
  /// Values of -e. None means perf's default events.
  std::vector<std::string> event_lists;
  /// The --filter of each of those, for as many as have any.
  std::vector<std::string> filters;
  /// See `kernel::keep_to_level`.
  CpuLevel level = CpuLevel::unknown;
  metrics::Request metrics;
  bool metrics_only = false;
  /// From 0 to 3: how many sets of cache events to add.
  unsigned detail = 0;
  TableOptions table;
  bool at_exit = false;
  bool at_switch = false;
  /// 0 means one table, at the end.
  uint64_t interval_ms = 0;
  /// 0 means no limit.
  uint64_t interval_count = 0;
  bool cumulative = false;
  uint64_t runs = 1;
  /// Shell commands, which run before and after each run and are not counted.
  std::string before_run;
  std::string after_run;
  kernel::LaunchOptions launch;
};

/// Fails with an error of usage for options that do not go together.
Result<> check_stat_options(const StatOptions& options);

struct StatEvents {
  /// Those of the metrics come last.
  std::vector<kernel::EventSpec> all;
  metrics::Plan plan;
};

/// The events that the options call for.
Result<StatEvents> stat_events(const StatOptions& options, const kernel::EventRoots& roots);

struct StatOutcome {
  /// The command's, and over several runs the first that was not 0.
  int status = 0;
  /// Set if the command could not be run.
  std::optional<Error> launch_error;
};

using WarningSink = std::function<void(const std::string&)>;

/// `output` is the writer's, and is flushed after each table. Each warning is given once.
Result<StatOutcome> run_stat(const StatOptions& options, const StatEvents& events, StatWriter& writer, Output& output,
                             const WarningSink& warn);

}  // namespace scorch::counting
