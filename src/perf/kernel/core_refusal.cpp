#include "perf/kernel/core_refusal.h"

#include <cerrno>

namespace scorch::kernel {

std::optional<std::string> explain_core_rejection(const EventSpec& spec, int code) {
  if (spec.is_topdown_metric && spec.attr.sample_period != 0) {
    return "top-down metrics take no samples. Count it with 'scorch stat'.";
  }
  if (spec.is_topdown_metric) {
    return "top-down metrics take no further terms, and count only beside a 'slots' that takes no samples. Count it "
           "with 'scorch stat', by its name alone.";
  }
  // Unless the user wrote G, guests have been left out before it comes to this.
  if (code == EOPNOTSUPP && spec.pmu.starts_with("apple_") && spec.attr.exclude_host) {
    return "Apple's PMU cannot count in guests. Leave out G.";
  }
  return std::nullopt;
}

}  // namespace scorch::kernel
