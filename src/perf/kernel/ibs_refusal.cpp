#include "perf/kernel/ibs_refusal.h"

namespace scorch::kernel {

std::optional<std::string> explain_ibs_rejection(const EventSpec& spec, const Placement& placement) {
  if (!spec.pmu.starts_with("ibs_")) return std::nullopt;
  const perf_event_attr& attr = spec.attr;
  if ((attr.sample_type & PERF_SAMPLE_BRANCH_STACK) != 0) return "IBS records no branch stacks. Use -b with cycles.";
  const bool filters_levels = attr.exclude_user || attr.exclude_kernel || attr.exclude_hv;
  if (filters_levels && (attr.config2 & ibs_software_filter) == 0) {
    return "this kernel's IBS cannot leave out a privilege level. Record without u or k, and use --level when reading.";
  }
  if (placement.tid >= 0) return "before Linux 6.2, IBS samples whole CPUs only. Add -a or -C.";
  return std::nullopt;
}

}  // namespace scorch::kernel
