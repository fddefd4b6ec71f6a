#include "sources/capture/bpf_sampling.h"

#include <algorithm>

#include "perf/kernel/open_event.h"
#include "sources/capture/plan.h"
#include "sources/capture/target_mark.h"

namespace scorch::capture {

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

Result<> BpfSampling::attach(size_t event, int descriptor, int cpu) {
  if (!roles_[event].uses_program()) return {};
  const uint64_t id = kernel::event_id(descriptor);
  if (ids_.samples.empty()) ids_.for_losses = id;
  ids_.samples.emplace(id, cpu);
  return sampler_.attach(descriptor);
}

}  // namespace scorch::capture
