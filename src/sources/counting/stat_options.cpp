#include <algorithm>
#include <array>

#include "perf/kernel/core_kinds.h"
#include "perf/kernel/event_parser.h"
#include "perf/kernel/pmu_catalog.h"
#include "sources/counting/stat_session.h"

namespace scorch::counting {
namespace {

constexpr std::array<std::string_view, 3> detail_events{
    "L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
    "L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,iTLB-load-misses",
    "L1-dcache-prefetches,L1-dcache-prefetch-misses",
};

std::vector<std::string> default_event_lists(const kernel::Target& target, const kernel::EventRoots& roots) {
  std::vector<std::string> lists{target.system_wide() ? "cpu-clock" : "task-clock",
                                 "context-switches,cpu-migrations,page-faults,cycles"};
  const kernel::PmuCatalog catalog(roots.sysfs);
  const std::vector<const kernel::Pmu*> cores = catalog.cores();
  for (const char* stalls : {"stalled-cycles-frontend", "stalled-cycles-backend"}) {
    if (!cores.empty() && cores.front()->find_alias(stalls)) lists.emplace_back(stalls);
  }
  lists.emplace_back("instructions,branches,branch-misses");
  return lists;
}

}  // namespace

Result<> check_stat_options(const StatOptions& options) {
  const kernel::Target& target = options.target;
  const bool per_task = options.at_exit || options.at_switch;
  if (options.table.per_cpu && !target.system_wide()) return fail_usage("-A needs CPUs to count on: add -a or -C");
  if (options.table.cpu_groups != CpuGroups::none && (!target.system_wide() || options.table.per_cpu)) {
    return fail_usage("--per-core, --per-die, --per-socket and --per-node need -a or -C, and do not go with -A");
  }
  if (options.metrics_only && per_task)
    return fail_usage("--metric-only does not go with --per-process or --per-switch");
  if (options.table.per_thread && !target.attaches()) {
    return fail_usage("--per-thread needs running threads: add -p or -t. For a command, try --per-process");
  }
  if (per_task && target.delay_seconds > 0) return fail_usage("-D does not go with --per-process or --per-switch");
  if (per_task && target.system_wide()) {
    return fail_usage("--per-process and --per-switch follow a command, -p or -t, and not -a, -C or -G");
  }
  if (options.interval_ms == 0 && (options.interval_count > 0 || options.cumulative)) {
    return fail_usage("--interval-count and --cumulative need -I");
  }
  if (options.runs > 1 && (options.interval_ms > 0 || per_task || options.table.per_thread)) {
    return fail_usage("-r does not go with -I, --per-thread, --per-process or --per-switch");
  }
  if (options.runs > 1 && target.command.empty() && target.duration_seconds == 0) {
    return fail_usage("-r needs a run that ends: give a command or --duration");
  }
  return {};
}

Result<StatEvents> stat_events(const StatOptions& options, const kernel::EventRoots& roots) {
  const kernel::Target& target = options.target;
  std::vector<std::string> lists = options.event_lists;
  if (lists.empty() && options.metrics.empty()) lists = default_event_lists(target, roots);
  lists.insert(lists.end(), detail_events.begin(),
               detail_events.begin() + std::min<size_t>(options.detail, detail_events.size()));
  StatEvents events;
  SCORCH_ASSIGN(events.all, kernel::parse_events(lists, roots, options.filters));
  kernel::drop_unchosen_core_kinds(events.all, target.cpus);

  const bool whole_cores =
      target.system_wide() && target.cpus.empty() && target.cgroups.empty() && !options.table.per_cpu;
  SCORCH_ASSIGN(events.plan, metrics::plan_metrics(options.metrics, {.whole_cores = whole_cores, .counting = true},
                                                   events.all, target.cpus, roots));
  std::ranges::copy(events.plan.events, std::back_inserter(events.all));
  // The metrics then only say why they have no value.
  if (events.all.empty()) {
    SCORCH_ASSIGN(events.all, kernel::parse_events("task-clock", roots));
  }
  for (kernel::EventSpec& event : events.all) {
    kernel::keep_to_level(event, options.level);
  }
  return events;
}

}  // namespace scorch::counting
