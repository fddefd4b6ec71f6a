#include "sources/capture/metric_events.h"

#include <algorithm>

#include "perf/kernel/core_kinds.h"
#include "perf/kernel/event_parser.h"
#include "perf/metrics/plan.h"

namespace scorch::capture {

Result<std::vector<std::string>> add_metric_events(const metrics::Request& request, const kernel::EventRoots& roots,
                                                   bool with_stacks, CpuLevel level, CaptureOptions& options) {
  if (request.empty()) return {};
  std::vector<kernel::EventSpec> own(options.events.size());
  std::ranges::transform(options.events, own.begin(), &EventRequest::spec);
  // The first event gives every share. If it took turns with the metrics' groups, it would miss most of the time.
  const std::vector<size_t> first_parts = kernel::first_parts(own);
  for (size_t index = 0; index < own.size(); ++index) {
    if (first_parts[index] != 0 || !kernel::is_hardware(own[index].attr) || own[index].follows_leader) continue;
    own[index].attr.pinned = options.events[index].spec.attr.pinned = 1;
  }
  SCORCH_ASSIGN(metrics::Plan plan, metrics::plan_metrics(request, {}, own, options.target.cpus, roots));
  for (const metrics::MissingMetric& missing : plan.missing) {
    const std::string problem = fmt::format("{} cannot be worked out here: {}.", missing.name, missing.reason);
    if (plan.metrics.list.empty())
      return fail("{} 'scorch list metrics' shows what can, and --metric takes any event.", problem);
    plan.warnings.push_back(problem);
  }
  for (kernel::EventSpec& spec : plan.events) {
    kernel::keep_to_level(spec, level);
    // A period that suits the user's own event says nothing about these.
    const bool needs_rate = options.period != 0 && spec.attr.type != PERF_TYPE_TRACEPOINT;
    options.events.push_back({.spec = std::move(spec),
                              .stacks = with_stacks ? options.stacks : StackMode::none,
                              .frequency = needs_rate ? default_frequency : 0});
  }
  options.metrics = std::move(plan.metrics);
  return plan.warnings;
}

}  // namespace scorch::capture
