#include "sources/capture/bpf_loading.h"

#include <algorithm>

#include "base/text.h"
#include "perf/kernel/cpus.h"
#include "sources/bpf/support.h"
#include "sources/capture/wait_plan.h"

namespace scorch::capture {

Result<> BpfLoading::start(std::span<const kernel::EventSpec> specs, const CaptureOptions& options) {
  is_forced_ = options.bpf == BpfUse::always;
  roles_ = bpf_roles(specs, options);
  const bool samples = std::ranges::any_of(roles_, &BpfRole::uses_program);
  const bool follows_waits = options.wall && options.bpf != BpfUse::never && bpf_can_follow(options.target);
  if (!samples && !follows_waits) {
    return is_forced_ ? go_without("it has nothing to do for these events and options") : Result<>();
  }
  const Result<> support = bpf::check_support(bpf::Host::current(), is_forced_);
  if (!support) return go_without(support.error().message);
  const int highest_cpu = kernel::online_cpus().back();
  if (samples) sampler_ = std::async(std::launch::async, bpf::Sampler::load, highest_cpu);
  if (follows_waits) wait_tracer_ = std::async(std::launch::async, bpf::WaitTracer::load, highest_cpu);
  return {};
}

bool BpfLoading::expects_copies(size_t ring_bytes) const {
  return sampler_.valid() && ring_bytes >= least_ring_for_bpf_copies &&
         std::ranges::any_of(roles_, &BpfRole::copies_stacks);
}

Result<std::optional<BpfSampling>> BpfLoading::finish(std::span<kernel::EventSpec> specs, const Rings& rings) {
  if (!sampler_.valid()) return std::nullopt;
  const bool has_room = expects_copies(rings.sizes.samples);
  Result<bpf::Sampler> sampler = sampler_.get();
  if (!sampler) {
    SCORCH_TRY(go_without(sampler.error().message));
    return std::nullopt;
  }
  for (size_t event = 0; event < roles_.size(); ++event) {
    roles_[event].copies_stacks &= has_room;
    take_role(roles_[event], specs[event].attr);
  }
  if (std::ranges::none_of(roles_, &BpfRole::uses_program)) {
    SCORCH_TRY(go_without(fmt::format("it takes rings of {}", human_size(least_ring_for_bpf_copies))));
    return std::nullopt;
  }
  is_in_use_ = true;
  SCORCH_ASSIGN(BpfSampling sampling, BpfSampling::create(std::move(*sampler), roles_, specs, rings));
  return std::optional(std::move(sampling));
}

Result<std::optional<bpf::WaitTracer>> BpfLoading::take_wait_tracer() {
  if (!wait_tracer_.valid()) return std::nullopt;
  Result<bpf::WaitTracer> tracer = wait_tracer_.get();
  if (!tracer) {
    SCORCH_TRY(go_without(tracer.error().message));
    return std::nullopt;
  }
  is_in_use_ = true;
  return std::optional(std::move(*tracer));
}

Result<> BpfLoading::go_without(const std::string& obstacle) {
  if (is_forced_) return fail("cannot use BPF: {}. Leave out --bpf to sample without it.", obstacle);
  obstacle_ = obstacle;
  return {};
}

}  // namespace scorch::capture
