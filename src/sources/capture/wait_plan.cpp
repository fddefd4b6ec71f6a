#include "sources/capture/wait_plan.h"

#include <fmt/format.h>

#include "sources/bpf/shared.h"
#include "sources/capture/bpf_plan.h"
#include "sources/waits/wait_joiner.h"

namespace scorch::capture {
namespace {

using records::EventKind;

/// The kernel takes every switch's stack below this rate, and one in several above it.
constexpr uint64_t leaving_stack_frequency = 2000;

EventRequest software_request(EventKind kind, uint64_t counter) {
  EventRequest request{.spec = {.name = waits::wait_event(kind).name, .levels_given = true}, .kind = kind};
  request.spec.attr.type = PERF_TYPE_SOFTWARE;
  request.spec.attr.config = counter;
  request.spec.attr.sample_period = 1;
  return request;
}

EventRequest dummy_request(EventKind kind) {
  EventRequest request = software_request(kind, PERF_COUNT_SW_DUMMY);
  request.spec.attr.exclude_kernel = 1;
  request.spec.attr.exclude_hv = 1;
  request.stacks = StackMode::none;
  return request;
}

}  // namespace

std::array<EventRequest, 2> wait_requests(const SystemLimits& limits) {
  EventRequest switches = dummy_request(EventKind::runnable_time);
  switches.spec.attr.context_switch = 1;
  if (!limits.may_sample_kernel) return {dummy_request(EventKind::blocked_time), switches};

  EventRequest stacks = software_request(EventKind::blocked_time, PERF_COUNT_SW_CONTEXT_SWITCHES);
  stacks.spec.attr.freq = 1;
  stacks.spec.attr.sample_freq = std::min(leaving_stack_frequency, limits.max_frequency);
  return {stacks, switches};
}

std::vector<std::string> limits_of_waits(const CaptureOptions& options, const SystemLimits& limits,
                                         std::string_view bpf_obstacle) {
  std::string cause = options.bpf == BpfUse::never ? "with --no-bpf" : fmt::format("without BPF ({})", bpf_obstacle);
  if (!bpf_can_follow(options.target)) cause = "with -C or -G";
  std::vector<std::string> warnings;
  if (limits.may_sample_kernel) {
    warnings.push_back(cause + ", waits do not know who ended them, and the delay after a wake-up counts as blocked.");
  } else {
    warnings.emplace_back(
        "without root, only waits of about 20 ms or more get a stack and a kind, and the delay after a wake-up counts "
        "as blocked. sudo adds every wait's stack, that delay, and who ended each wait.");
  }
  if (!options.target.cpus.empty()) warnings.emplace_back("with -C, a thread's time on other CPUs counts as a wait.");
  return warnings;
}

bool bpf_can_follow(const kernel::Target& target) {
  return target.cpus.empty() && target.cgroups.empty();
}

kernel::EventSpec wait_output_spec(size_t output, const CaptureOptions& options, const SystemLimits& limits) {
  const bool is_whole = output == SCORCH_OUTPUT_WHOLE_STACK;
  EventRequest request =
      software_request(is_whole ? EventKind::blocked_time : EventKind::runnable_time, PERF_COUNT_SW_BPF_OUTPUT);
  request.spec.attr.sample_type = PERF_SAMPLE_RAW | PERF_SAMPLE_CALLCHAIN;
  request.target = kernel::Target{.all_cpus = true};
  if (!is_whole) request.stacks = StackMode::none;

  kernel::EventSpec spec = sampling_spec(request, nullptr, options, limits);
  take_role({.copies_stacks = spec.attr.sample_stack_user != 0}, spec.attr);
  if (!is_whole || options.stacks == StackMode::none) spec.attr.exclude_callchain_user = 1;
  spec.attr.exclude_callchain_kernel = output == SCORCH_OUTPUT_BARE;
  return spec;
}

}  // namespace scorch::capture
