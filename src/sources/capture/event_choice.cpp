#include "sources/capture/event_choice.h"

#include <fmt/format.h>

#include <algorithm>

#include "perf/kernel/core_kinds.h"
#include "perf/kernel/event_parser.h"
#include "perf/kernel/open_event.h"
#include "sources/capture/heap_reader.h"
#include "sources/capture/heap_transform.h"
#include "sources/capture/wait_plan.h"

namespace scorch::capture {
namespace {

constexpr std::string_view clock_name = "cpu-clock";

bool needs_hardware(const CaptureOptions& options) {
  return options.branch_filter != 0 || options.stacks == StackMode::lbr;
}

Result<OpenEvents> open_as_requested(CaptureOptions options, const SystemLimits& limits, Pid command_pid) {
  if (options.switch_events) {
    // On a hybrid processor, each CPU has only one of the first event's parts.
    std::vector<kernel::EventSpec> specs(options.events.size());
    std::ranges::transform(options.events, specs.begin(), &EventRequest::spec);
    for (size_t event = 0; const size_t first_part : kernel::first_parts(specs)) {
      options.events[event++].spec.attr.context_switch = first_part == 0;
    }
  }
  if (options.heap) options.events.push_back(allocation_request());
  if (options.wall) std::ranges::copy(wait_requests(limits), std::back_inserter(options.events));
  return OpenEvents::open(options, limits, command_pid);
}

Result<OpenEvents> open_named(std::string_view name, CaptureOptions options, const SystemLimits& limits,
                              Pid command_pid) {
  SCORCH_ASSIGN(auto specs, kernel::parse_events(name));
  kernel::drop_unchosen_core_kinds(specs, options.target.cpus);
  for (const kernel::EventSpec& spec : specs) {
    options.events.push_back({.spec = spec});
  }
  return open_as_requested(std::move(options), limits, command_pid);
}

Result<OpenEvents> open_default_event(const CaptureOptions& options, const SystemLimits& limits, Pid command_pid) {
  const std::string_view name = default_event_name(options);
  Result<OpenEvents> events = open_named(name, options, limits, command_pid);
  // A machine may have counters that cannot sample.
  if (events || name == clock_name || needs_hardware(options) || !kernel::is_unsupported(events.error())) return events;
  return open_named(clock_name, options, limits, command_pid);
}

/// Returns whether there were any.
bool replace_cycles_with_clock(CaptureOptions& options) {
  std::vector<EventRequest>& events = options.events;
  const auto counts_cycles = [](const EventRequest& request) {
    return request.spec.attr.type == PERF_TYPE_HARDWARE && request.spec.attr.config == PERF_COUNT_HW_CPU_CYCLES;
  };
  if (std::ranges::none_of(events, counts_cycles) || default_event_name(options) != clock_name) return false;
  for (EventRequest& request : events) {
    if (!counts_cycles(request)) continue;
    perf_event_attr& attr = request.spec.attr;
    attr.type = PERF_TYPE_SOFTWARE;
    attr.config = PERF_COUNT_SW_CPU_CLOCK;
    attr.precise_ip = 0;
    request.spec.highest_precision = false;
    request.spec.name = clock_name;
    if (attr.exclude_kernel != attr.exclude_user) request.spec.name += attr.exclude_kernel ? ":u" : ":k";
  }
  return true;
}

}  // namespace

std::string_view default_event_name(const CaptureOptions& options) {
  // Setting up the rings is most of the cost of starting, so it is not spent on an attempt that is sure to fail.
  return needs_hardware(options) || kernel::has_hardware_counters() ? "cycles" : clock_name;
}

Result<OpenEvents> open_chosen_events(CaptureOptions& options, const SystemLimits& limits, Pid command_pid,
                                      std::vector<std::string>& warnings) {
  const bool fell_back = options.falls_back_to_clock && replace_cycles_with_clock(options);
  SCORCH_ASSIGN(OpenEvents events, options.events.empty() ? open_default_event(options, limits, command_pid)
                                                          : open_as_requested(options, limits, command_pid));
  std::ranges::copy(events.warnings(), std::back_inserter(warnings));
  if (fell_back) {
    warnings.emplace_back(
        "this machine has no hardware counters, so cpu-clock takes the place of cycles. It counts nanoseconds.");
  }
  const auto is_too_high = [&](uint64_t frequency) {
    return frequency != highest_frequency && frequency > limits.max_frequency;
  };
  if (is_too_high(options.frequency) || std::ranges::any_of(options.events, is_too_high, &EventRequest::frequency)) {
    warnings.push_back(
        fmt::format("the kernel allows only {} Hz. Raise kernel.perf_event_max_sample_rate.", limits.max_frequency));
  }
  if (options.wall && events.bpf_waits() == nullptr) {
    std::ranges::move(limits_of_waits(options, limits, events.bpf_obstacle()), std::back_inserter(warnings));
  }
  return events;
}

}  // namespace scorch::capture
