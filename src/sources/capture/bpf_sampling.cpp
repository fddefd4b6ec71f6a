#include "sources/capture/bpf_sampling.h"

#include <algorithm>
#include <random>

#include "perf/kernel/open_event.h"
#include "sources/capture/plan.h"

namespace scorch::capture {
namespace {

/// No other profiler's events have it, and no program can guess it.
uint64_t new_mark() {
  std::random_device source;
  return std::uniform_int_distribution<uint64_t>(1)(source);
}

}  // namespace

Result<BpfSampling> BpfSampling::create(bpf::Sampler sampler, std::vector<BpfRole> roles,
                                        std::span<const kernel::EventSpec> specs, const Rings& rings) {
  BpfSampling sampling;
  sampling.sampler_ = std::move(sampler);
  scorch_control control{};
  if (std::ranges::any_of(roles, &BpfRole::samples_whole_cpus)) control.mark = sampling.mark_ = new_mark();
  if (std::ranges::any_of(roles, &BpfRole::copies_stacks)) {
    const CopyLimits limits = copy_limits(rings.sizes.samples, specs);
    control.largest_copy = sampling.largest_copy_ = limits.largest_copy;
    control.bytes_per_period = limits.bytes_per_period;
    SCORCH_TRY(sampling.open_outputs(rings.samples));
  }
  SCORCH_TRY(sampling.sampler_.configure(control));
  sampling.roles_ = std::move(roles);
  return sampling;
}

/// The pieces go to the same ring as the samples, so that each sample follows its own.
Result<> BpfSampling::open_outputs(const RingSet& rings) {
  for (const int cpu : rings.cpus()) {
    SCORCH_ASSIGN(FileDescriptor output, kernel::open_event(stack_piece_spec(), {.cpu = cpu}));
    SCORCH_TRY(rings.receive_from(output.get(), cpu));
    SCORCH_TRY(sampler_.send_pieces_to(cpu, output.get()));
    ids_.pieces.emplace(kernel::event_id(output.get()), cpu);
    outputs_.push_back(std::move(output));
  }
  return {};
}

kernel::EventSpec BpfSampling::mark_spec(const kernel::Target& target) const {
  kernel::EventSpec spec{.name = "the target's clock"};
  perf_event_attr& attr = spec.attr;
  attr.size = sizeof attr;
  attr.type = PERF_TYPE_SOFTWARE;
  attr.config = PERF_COUNT_SW_DUMMY;
  attr.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
  attr.sig_data = mark_;
  attr.disabled = 1;
  attr.enable_on_exec = target.is_command();
  attr.inherit = target.inherit;
  return spec;
}

Result<> BpfSampling::attach(size_t event, int descriptor, int cpu) {
  if (!roles_[event].uses_program()) return {};
  const uint64_t id = kernel::event_id(descriptor);
  if (ids_.samples.empty()) ids_.for_losses = id;
  ids_.samples.emplace(id, cpu);
  return sampler_.attach(descriptor);
}

}  // namespace scorch::capture
