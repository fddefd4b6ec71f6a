#include "apps/cli/target_options.h"

#include <algorithm>

#include "base/lists.h"
#include "base/text.h"
#include "perf/kernel/cpus.h"

namespace scorch::cli {
namespace {

/// kerneltop's way to ask for all processes or all CPUs.
Result<> refuse_minus_one(std::string_view value) {
  if (trimmed(value) == "-1") return fail("for the whole system, give -a in place of -1");
  return {};
}

Result<> add_ids(std::string_view list, std::vector<Pid>& ids) {
  SCORCH_TRY(refuse_minus_one(list));
  if (split_words(list).empty()) return fail("the list of ids is empty");
  for (const std::string_view item : split_words(list)) {
    const auto id = parse_integer<Pid>(item);
    if (!id || *id <= 0) return fail("'{}' is not a list of ids such as 812,813", list);
    if (std::ranges::count(ids, *id) == 0) ids.push_back(*id);
  }
  return {};
}

Option id_list_option(std::string names, std::string value_name, std::string help, std::vector<Pid>& ids) {
  Option option = parsed(std::move(names), std::move(value_name), std::move(help),
                         [&ids](const std::string& value) { return add_ids(value, ids); });
  option.takes_more_numbers = true;
  return option;
}

}  // namespace

std::vector<Option> target_options(kernel::Target& target) {
  return {
      id_list_option("-p,--pid", "PIDS", "Running processes, with all their threads", target.pids),
      newer(flag("--with-children", "With -p: also their descendants that already run", target.with_children)),
      id_list_option("-t,--tid", "TIDS", "Running threads", target.tids),
      flag("-a,--all-cpus", "The whole system", target.all_cpus),
      parsed("-C,--cpu", "CPUS", "Everything on these CPUs, such as 0,2-5",
             [&target](const std::string& value) -> Result<> {
               SCORCH_TRY(refuse_minus_one(value));
               SCORCH_ASSIGN(target.cpus, kernel::parse_cpu_list(value));
               if (target.cpus.empty()) return fail("the list of CPUs is empty");
               return {};
             }),
      list("-G,--cgroup", "NAMES", "Everything in these cgroups", target.cgroups),
      flag("-i,--no-inherit", "Do not follow threads and children that start later", target.inherit, false),
      seconds("--duration", "SECONDS", "Stop after this long", target.duration_seconds, 0.001),
  };
}

Option delay_option(kernel::Target& target) {
  return newer(
      seconds("-D,--delay", "MS", "Leave out the start of the run, such as 500 or 2s", target.delay_seconds, 0));
}

Result<> complete_target(kernel::Target& target, const std::vector<std::string>& command, WithoutTarget otherwise) {
  target.command = command;
  if (target.attaches() && (target.all_cpus || !target.cgroups.empty())) {
    return fail_usage("-p and -t choose threads, so they do not go with -a or -G");
  }
  if (target.with_children && target.pids.empty()) {
    return fail_usage("--with-children goes with -p. The children of a command are followed without it");
  }
  if (target.is_command() && command.empty()) {
    if (otherwise == WithoutTarget::refuse) return fail_usage("nothing to observe: give a command, -p PID or -a");
    target.all_cpus = true;
  }
  return {};
}

}  // namespace scorch::cli
