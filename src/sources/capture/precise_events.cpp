#include "sources/capture/precise_events.h"

#include "perf/kernel/ibs_refusal.h"
#include "perf/kernel/pmu_catalog.h"

namespace scorch::capture {
namespace {

/// Loads that take fewer cycles are not sampled. It is the default of `perf mem`.
constexpr unsigned least_load_latency = 30;

void add_pebs_events(const kernel::Pmu& core, std::vector<std::string>& events) {
  if (core.find_alias("mem-loads")) {
    const std::string threshold = core.find_format("ldlat") ? fmt::format(",ldlat={}", least_load_latency) : "";
    const std::string loads = fmt::format("{}/mem-loads{}/", core.name, threshold);
    // Since Sapphire Rapids and Alder Lake, a load has no data source unless this event leads its group.
    const bool needs_leader = core.find_alias("mem-loads-aux").has_value();
    events.push_back(needs_leader ? fmt::format("{{{}/mem-loads-aux/,{}P}}", core.name, loads) : loads + "P");
  }
  if (core.find_alias("mem-stores")) events.push_back(core.name + "/mem-stores/P");
}

Result<> fit_ibs_period(kernel::EventSpec& spec, uint64_t default_period, std::vector<std::string>& warnings) {
  constexpr uint64_t step = 16;
  perf_event_attr& attr = spec.attr;
  const uint64_t period = attr.sample_period != 0 ? attr.sample_period : default_period;
  if (attr.freq || period == 0) return {};

  const uint64_t least = spec.pmu == "ibs_op" ? 9 * step : step;
  if (period < least) {
    return fail_usage("{} cannot sample every {}: its shortest period is {}. Try -c 100000.", spec.name, period, least);
  }
  attr.sample_period = period / step * step;
  if (attr.sample_period != period) {
    warnings.push_back(fmt::format("{} counts in steps of {}, so its period is {} instead of {}.", spec.name, step,
                                   attr.sample_period, period));
  }
  return {};
}

Result<> fit_ibs_filters(kernel::EventSpec& spec, const kernel::Pmu& pmu) {
  perf_event_attr& attr = spec.attr;
  if (attr.exclude_guest || attr.exclude_host || attr.exclude_idle) {
    return fail_usage("{}: IBS cannot tell guests, the host or idle time apart. Leave out G, H and I.", spec.name);
  }
  // Without the software filter, only the kernel knows whether the processor has one of its own.
  const bool filters_levels = attr.exclude_user || attr.exclude_kernel || attr.exclude_hv;
  if (filters_levels && pmu.find_format("swfilt")) attr.config2 |= kernel::ibs_software_filter;

  const uint64_t latency = attr.config1 & 0xfff;
  if (spec.pmu == "ibs_op" && latency != 0 && (latency < 128 || latency > 2048)) {
    return fail_usage("{}: ldlat must be from 128 to 2048 cycles.", spec.name);
  }
  return {};
}

}  // namespace

Result<std::vector<std::string>> memory_events(const kernel::EventRoots& roots) {
  const kernel::PmuCatalog catalog(roots.sysfs);
  if (!catalog.matching("ibs_op").empty()) return std::vector<std::string>{"ibs_op//"};

  std::vector<std::string> events;
  for (const kernel::Pmu* core : catalog.cores()) {
    add_pebs_events(*core, events);
  }
  if (!events.empty()) return events;
  return fail(
      "cannot sample loads and stores: {}. Page faults show which code first touches which data: use "
      "'-e page-faults -c 1 -d' in place of --mem.",
      catalog.cores().empty() ? "this machine has no hardware counters, as is usual in a virtual machine"
                              : "this CPU offers neither AMD's IBS nor Intel's PEBS, which hypervisors often hide");
}

Result<std::vector<std::string>> apply_ibs_rules(CaptureOptions& options, const kernel::EventRoots& roots) {
  std::vector<std::string> warnings;
  for (EventRequest& request : options.events) {
    kernel::EventSpec& spec = request.spec;
    if (!spec.pmu.starts_with("ibs_")) continue;
    const kernel::PmuCatalog catalog(roots.sysfs);
    for (const kernel::Pmu* pmu : catalog.matching(spec.pmu)) {
      SCORCH_TRY(fit_ibs_filters(spec, *pmu));
    }
    const bool request_has_rate = request.frequency != 0 || request.period != 0;
    SCORCH_TRY(fit_ibs_period(spec, request_has_rate ? request.period : options.period, warnings));
    // scorch reads the registers, but perf's memory report needs these, and data mappings come with them.
    if (spec.pmu == "ibs_op") spec.attr.sample_type |= memory_fields;
  }
  return warnings;
}

}  // namespace scorch::capture
