#include "apps/pmcstat/plan.h"

#include <regex.h>
#include <unistd.h>

#include <algorithm>
#include <iterator>
#include <set>

#include "apps/pmcstat/events.h"
#include "apps/pmcstat/status.h"
#include "base/text.h"
#include "perf/kernel/core_kinds.h"
#include "perf/kernel/open_event.h"
#include "perf/kernel/proc.h"

namespace scorch::pmcstat {
namespace {

Result<> add_matching(const std::string& pattern, std::set<Pid>& pids) {
  const kernel::Proc proc;
  if (const auto pid = parse_integer<Pid>(pattern)) {
    if (*pid <= 0 || !proc.process_is_alive(*pid)) return bad_data(fmt::format("there is no process {}", *pid));
    pids.insert(*pid);
    return {};
  }
  regex_t expression{};
  if (regcomp(&expression, pattern.c_str(), REG_EXTENDED | REG_NOSUB) != 0) {
    return bad_data(fmt::format("'{}' is neither a pid nor an extended regular expression", pattern));
  }
  for (const Pid pid : proc.processes()) {
    const auto status = proc.status(pid);
    const bool matches = status && regexec(&expression, status->name.c_str(), 0, nullptr, 0) == 0;
    if (matches && pid != getpid() && proc.process_is_alive(pid)) pids.insert(pid);
  }
  regfree(&expression);
  return {};
}

kernel::Target target_of(const Counter& counter, kernel::Target processes, Pid command_pid) {
  if (counter.system_wide) return {.all_cpus = counter.cpus.empty(), .cpus = counter.cpus};
  processes.inherit = counter.descendants;
  if (processes.attaches() && command_pid > 0) processes.tids.push_back(command_pid);
  return processes;
}

bool needs_hardware(const kernel::EventSpec& spec) {
  const uint32_t type = spec.attr.type;
  return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE || type == PERF_TYPE_RAW;
}

}  // namespace

Result<kernel::Target> find_target(const Arguments& arguments) {
  std::set<Pid> pids;
  for (const std::string& pattern : arguments.targets) {
    SCORCH_TRY(add_matching(pattern, pids));
  }
  if (!arguments.targets.empty() && pids.empty()) return bad_data("no process has a name that -t matches");
  return kernel::Target{.command = arguments.command, .pids = {pids.begin(), pids.end()}};
}

Result<Plan> make_plan(const Arguments& arguments, const kernel::Target& target, Pid command_pid) {
  Plan plan;
  plan.capture.target = target;
  for (size_t index = 0; index < arguments.counters.size(); ++index) {
    const Counter& counter = arguments.counters[index];
    const kernel::Target own = target_of(counter, target, command_pid);
    SCORCH_ASSIGN(std::vector<kernel::EventSpec> specs, resolve_event(counter.spec, counter.samples));
    kernel::drop_unchosen_core_kinds(specs, own.cpus);
    std::ranges::move(kernel::missing_core_kinds_warnings(specs), std::back_inserter(plan.warnings));
    for (kernel::EventSpec& spec : specs) {
      if (needs_hardware(spec) && !kernel::has_hardware_counters()) {
        return unavailable(
            fmt::format("{} needs hardware counters, and this machine has none. Try cpu-clock.", spec.name));
      }
      if (counter.samples) {
        spec.attr.freq = 0;
        spec.attr.sample_period = counter.period;
        spec.attr.inherit_thread = !counter.system_wide && !counter.descendants;
        plan.capture.events.push_back(
            {spec, own, counter.call_chains ? capture::StackMode::dwarf : capture::StackMode::none});
      } else {
        plan.counts.push_back({.event = spec,
                               .target = own,
                               .follows_threads = true,
                               .at_exit = counter.at_exit && !counter.system_wide,
                               .at_switch = counter.at_switch && !counter.system_wide});
        plan.owners.push_back(index);
      }
    }
  }

  const auto is_logged = [](const counting::CounterRequest& request) { return request.at_exit || request.at_switch; };
  const bool has_log = arguments.log_path || std::ranges::any_of(plan.counts, is_logged);
  if (has_log && !plan.counts.empty()) {
    // Brings the forks and exits. With `inherit_stat`, the capture leaves the ids in its records, as the counts need.
    SCORCH_ASSIGN(std::vector<kernel::EventSpec> dummy, kernel::parse_events("dummy:u"));
    dummy.front().attr.inherit_stat = 1;
    const kernel::Target all = target_of({.descendants = true}, target, command_pid);
    const bool has_processes = command_pid > 0 || target.attaches();
    plan.capture.events.push_back(
        {dummy.front(), has_processes ? all : kernel::Target{.all_cpus = true}, capture::StackMode::none});
  }
  return plan;
}

}  // namespace scorch::pmcstat
