#include "sources/capture/ring_chooser.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>

#include "base/text.h"

namespace scorch::capture {

RingChooser::RingChooser(const CaptureOptions& options, const SystemLimits& limits,
                         const std::vector<kernel::EventSpec>& specs, std::vector<int> online_cpus,
                         std::vector<int> sampled_cpus)
    : options_(options),
      limits_(limits),
      specs_(specs),
      online_cpus_(std::move(online_cpus)),
      sampled_cpus_(std::move(sampled_cpus)) {
  const auto copies_stack = [](const kernel::EventSpec& spec) { return spec.attr.sample_stack_user != 0; };
  const bool is_explicit = options.ring_bytes != 0;
  request_ = {.bytes = is_explicit ? options.ring_bytes : wanted_ring_bytes(specs, sampled_cpus_.size()),
              .is_explicit = is_explicit,
              .copies_stacks = std::ranges::any_of(specs, copies_stack),
              .sampled_cpus = sampled_cpus_.size()};
}

Result<Rings> RingChooser::create(const BpfLoading& loading) const {
  Error refusal;
  for (const RingSizes& sizes : ring_choices(request_, limits_)) {
    // BPF writes little for most samples, and much of a ring at once for a few.
    const ReadingPace pace = loading.expects_copies(sizes.samples)
                                 ? ReadingPace{.wake_bytes = sizes.samples / 8}
                                 : reading_pace(sizes.samples, fitted_to_ring(sizes.samples));
    Result<Rings> rings = Rings::create(online_cpus_, sampled_cpus_, sizes, pace);
    if (rings) return rings;
    refusal = rings.error();
    if (refusal.system_code != EPERM && refusal.system_code != ENOMEM) break;
  }
  return Failure(refusal);
}

std::vector<kernel::EventSpec> RingChooser::fitted_to_ring(size_t ring_bytes) const {
  std::vector<kernel::EventSpec> specs = specs_;
  for (kernel::EventSpec& spec : specs) {
    if (spec.attr.sample_stack_user == 0) continue;
    spec.attr.sample_stack_user = options_.stack_size != 0 ? options_.stack_size : stack_size_for_ring(ring_bytes);
  }
  if (options_.frequency != 0) return specs;
  const uint64_t frequency = default_frequency_for_ring(ring_bytes, specs);
  for (size_t event = 0; event < specs.size(); ++event) {
    const EventRequest& request = options_.events[event];
    perf_event_attr& attr = specs[event].attr;
    const bool has_default_rate = attr.freq && request.frequency == 0 && request.spec.attr.sample_period == 0;
    if (has_default_rate) attr.sample_freq = std::min<uint64_t>(attr.sample_freq, frequency);
  }
  return specs;
}

Result<RingFit> RingChooser::fit_events(const RingSizes& sizes) const {
  const size_t ring_bytes = sizes.samples;
  RingFit fit{.specs = fitted_to_ring(ring_bytes),
              .stack_advice = advise_on_rings(sizes, ring_for_largest_stacks, request_, limits_),
              .loss_advice = advise_on_rings(sizes, std::max(2 * ring_bytes, request_.bytes), request_, limits_)};
  std::optional<uint64_t> lowered_frequency;
  for (size_t event = 0; event < specs_.size(); ++event) {
    const perf_event_attr& attr = fit.specs[event].attr;
    fit.stack_size = std::max(fit.stack_size, attr.sample_stack_user);
    if (attr.sample_freq != specs_[event].attr.sample_freq) lowered_frequency = attr.sample_freq;
  }

  const bool was_refused = request_.is_explicit && ring_bytes < request_.bytes;
  const bool is_small = ring_bytes < ring_for_largest_stacks && request_.copies_stacks;
  const std::string fix = (is_small && !was_refused ? fit.stack_advice : fit.loss_advice).sentence();
  if (ring_bytes < 2 * size_t{fit.stack_size}) {
    return fail("a ring of {} cannot hold stacks of {}. {}", human_size(ring_bytes), human_size(fit.stack_size), fix);
  }

  std::vector<std::string> costs;
  if (options_.stack_size == 0 && fit.stack_size != 0 && fit.stack_size < largest_stack_size) {
    costs.push_back(fmt::format("stacks deeper than {} are cut", human_size(fit.stack_size)));
  }
  if (lowered_frequency) costs.push_back(fmt::format("the rate is only {} Hz", *lowered_frequency));
  if (!costs.empty()) {
    fit.warning = fmt::format("with rings of {}, {}. {}", human_size(ring_bytes), fmt::join(costs, " and "), fix);
  } else if (was_refused) {
    fit.warning = fmt::format("the rings hold only {}. {}", human_size(ring_bytes), fix);
  }
  return fit;
}

}  // namespace scorch::capture
