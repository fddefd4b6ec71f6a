// From pmcstat's counters to the requests of the counting and sampling engines.
#pragma once

#include "apps/pmcstat/arguments.h"
#include "sources/capture/options.h"
#include "sources/counting/counter_request.h"

namespace scorch::pmcstat {

struct Plan {
  std::vector<counting::CounterRequest> counts;
  /// For each of `counts`, its place in `Arguments::counters`.
  std::vector<size_t> owners;
  std::vector<std::string> warnings;
  /// Without events, there is no log and only the table is printed.
  capture::CaptureOptions capture;
};

/// What ends the run: the command, and the processes that -t names.
Result<kernel::Target> find_target(const Arguments& arguments);

Result<Plan> make_plan(const Arguments& arguments, const kernel::Target& target, Pid command_pid);

}  // namespace scorch::pmcstat
