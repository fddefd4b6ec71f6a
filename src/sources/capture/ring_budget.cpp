#include "sources/capture/ring_budget.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>

namespace scorch::capture {
namespace {

/// What the kernel's default allowance pays for on each CPU.
constexpr size_t allowance_ring = 512 << 10;
constexpr size_t largest_sideband = 512 << 10;
/// About fifty starts of a program.
constexpr size_t least_sideband = 128 << 10;
/// Stacks are kept at least this deep, even if a ring then holds few samples.
constexpr size_t useful_stack_size = 32 << 10;
/// A reader without the right to raise its priority can wait this long for a CPU on a busy machine.
constexpr Nanoseconds least_time_to_fill = 15'000'000;

size_t most_sample_bytes(const perf_event_attr& attr) {
  if (attr.sample_period == 0) return 0;
  return attr.sample_stack_user + ((attr.sample_type & PERF_SAMPLE_CALLCHAIN) != 0 ? 512 : 128);
}

/// The sum of `bytes_of` over the events that write to one ring, for the ring where it is largest. On a hybrid
/// processor each CPU has only the events of its own kind of core.
template <class BytesOf>
size_t in_busiest_ring(std::span<const kernel::EventSpec> specs, BytesOf bytes_of) {
  size_t on_every_cpu = 0;
  size_t most = 0;
  std::map<int, size_t> by_cpu;
  for (const kernel::EventSpec& spec : specs) {
    if (spec.cpus.empty()) on_every_cpu += bytes_of(spec.attr);
    for (const int cpu : spec.cpus) {
      by_cpu[cpu] += bytes_of(spec.attr);
      most = std::max(most, by_cpu[cpu]);
    }
  }
  return on_every_cpu + most;
}

size_t bytes_per_second(std::span<const kernel::EventSpec> specs) {
  // How often a fixed period passes is not known in advance.
  constexpr uint64_t assumed_frequency = 4000;
  return in_busiest_ring(specs, [](const perf_event_attr& attr) -> size_t {
    return most_sample_bytes(attr) * (attr.freq ? attr.sample_freq : assumed_frequency);
  });
}

/// Best first. The ring of the sideband shrinks before that of the samples does.
std::vector<RingSizes> all_ring_sizes(const RingRequest& request, size_t page_size) {
  std::vector<RingSizes> all{{std::max(request.bytes, page_size), largest_sideband}};
  for (size_t samples = all.front().samples; samples >= page_size; samples /= 2) {
    const size_t least = std::max(page_size, std::min(least_sideband, samples / 2));
    if (samples > 2 * least) all.push_back({samples, 2 * least});
    all.push_back({samples, least});
    // Sizes are powers of two, so even the smallest second ring can halve the first. Sharing is safe enough beside
    // samples with stacks: a ring that has no room for another of those still has some for mappings.
    if (request.copies_stacks && samples < ring_for_largest_stacks) all.push_back({samples, 0});
  }
  return all;
}

std::string as_size_option(size_t bytes) {
  return bytes >= 1 << 20 ? fmt::format("-m {}M", bytes >> 20) : fmt::format("-m {}K", bytes >> 10);
}

}  // namespace

uint64_t ring_budget(const SystemLimits& limits) {
  // Enough for the largest stacks on 256 CPUs.
  constexpr uint64_t usual_budget = 640 << 20;
  return std::max<uint64_t>(usual_budget, limits.cpu_count * (allowance_ring + limits.page_size));
}

uint64_t locked_bytes(const RingSizes& sizes, const RingRequest& request, const SystemLimits& limits) {
  const uint64_t samples = sizes.samples + limits.page_size;
  if (sizes.is_shared()) return limits.cpu_count * samples;
  return request.sampled_cpus * samples + limits.cpu_count * (sizes.sideband + limits.page_size);
}

size_t wanted_ring_bytes(std::span<const kernel::EventSpec> specs, size_t sampled_cpus) {
  // Rings beyond 4 MiB are a comfort, which gets only a part of the budget.
  constexpr size_t comfort_for_all_cpus = 256 << 20;
  const size_t most = std::clamp<size_t>(std::bit_floor(comfort_for_all_cpus / sampled_cpus), 4 << 20, 32 << 20);
  const auto copies_stack = [](const kernel::EventSpec& spec) { return spec.attr.sample_stack_user != 0; };
  const size_t least = std::ranges::any_of(specs, copies_stack) ? ring_for_largest_stacks : allowance_ring;
  return std::bit_ceil(std::clamp(bytes_per_second(specs) / 8, least, most));
}

std::vector<RingSizes> ring_choices(const RingRequest& request, const SystemLimits& limits) {
  const std::vector<RingSizes> all = all_ring_sizes(request, limits.page_size);
  uint64_t most = std::min(limits.locked_memory, request.is_explicit ? UINT64_MAX : ring_budget(limits));
  std::vector<RingSizes> choices;
  for (const RingSizes& sizes : all) {
    const uint64_t cost = locked_bytes(sizes, request, limits);
    if (cost > most) continue;
    choices.push_back(sizes);
    most = cost - 1;
  }
  // The kernel has the last word, and its refusal is the better message.
  if (choices.empty()) choices.push_back(all.back());
  return choices;
}

uint32_t stack_size_for_ring(size_t ring_bytes) {
  constexpr size_t usual_samples = 32;
  constexpr size_t fewest_samples = 8;
  const size_t least = std::clamp<size_t>(ring_bytes / fewest_samples, 1024, useful_stack_size);
  return static_cast<uint32_t>(std::clamp<size_t>(ring_bytes / usual_samples, least, largest_stack_size));
}

std::optional<Nanoseconds> time_to_fill(size_t ring_bytes, std::span<const kernel::EventSpec> specs) {
  const auto has_known_rate = [](const kernel::EventSpec& spec) {
    return spec.attr.freq != 0 || spec.attr.sample_period == 0;
  };
  const size_t rate = bytes_per_second(specs);
  if (rate == 0 || !std::ranges::all_of(specs, has_known_rate)) return std::nullopt;
  return static_cast<Nanoseconds>(1e9 * static_cast<double>(ring_bytes) / static_cast<double>(rate));
}

uint64_t default_frequency_for_ring(size_t ring_bytes, std::span<const kernel::EventSpec> specs) {
  constexpr uint64_t lowest_frequency = 124;
  const size_t bytes_per_tick =
      in_busiest_ring(specs, [](const perf_event_attr& attr) { return attr.freq ? most_sample_bytes(attr) : 0; });
  // Halving gives 499, 249 and 124, which are no rounder than the default.
  uint64_t frequency = default_frequency;
  while (frequency > lowest_frequency && bytes_per_tick * frequency * least_time_to_fill / 1'000'000'000 > ring_bytes) {
    frequency /= 2;
  }
  return frequency;
}

ReadingPace reading_pace(size_t ring_bytes, std::span<const kernel::EventSpec> specs) {
  const std::optional<Nanoseconds> lasts = time_to_fill(ring_bytes, specs);
  // Waking the reader costs as much as copying a dozen samples. So it is woken only at half a ring, if the other half
  // then lasts for 60 ms.
  if (lasts && *lasts >= 120'000'000) return {.wake_bytes = ring_bytes / 2};

  size_t stack_size = 0;
  for (const kernel::EventSpec& spec : specs) {
    stack_size = std::max<size_t>(stack_size, spec.attr.sample_stack_user);
  }
  if (stack_size == 0 || ring_bytes >= ring_for_largest_stacks) return {.wake_bytes = ring_bytes / 4};
  // A ring of a few samples has none to spare, so the first one wakes the reader.
  return {.wake_bytes = std::min(stack_size, ring_bytes / 4), .rest = lasts.value_or(0) / 8};
}

RingAdvice advise_on_rings(const RingSizes& granted, size_t needed_bytes, const RingRequest& request,
                           const SystemLimits& limits) {
  using Limit = RingAdvice::Limit;
  RingAdvice advice;
  SystemLimits unlimited = limits;
  unlimited.locked_memory = UINT64_MAX;
  if (ring_choices(request, unlimited).front().samples < needed_bytes) {
    advice.limit = request.bytes < needed_bytes ? Limit::request : Limit::budget;
    advice.option = as_size_option(needed_bytes);
  }

  RingRequest larger = request;
  larger.bytes = needed_bytes;
  larger.is_explicit = true;
  uint64_t allowance = needed_bytes + largest_sideband + 2 * limits.page_size;
  if (granted.samples < ring_choices(request, limits).front().samples) {
    advice.limit = Limit::other_processes;
    // Other profilers may hold all of today's allowance, so advise that much on top.
    allowance += limits.allowance_per_cpu;
  } else if (ring_choices(larger, limits).front().samples < needed_bytes) {
    advice.limit = Limit::locked_memory;
  } else {
    return advice;
  }
  advice.command = fmt::format("sudo sysctl kernel.perf_event_mlock_kb={}", allowance >> 10);
  return advice;
}

std::string RingAdvice::sentence() const {
  const std::string and_option = option.empty() ? "" : fmt::format(" Then add {}.", option);
  switch (limit) {
    case Limit::request:
      break;
    case Limit::budget:
      return fmt::format("With this many CPUs, larger rings are beyond scorch's budget: ask for them with {}.", option);
    case Limit::locked_memory:
      return fmt::format("Locked memory is short: run with sudo, or run '{}'.{}", command, and_option);
    case Limit::other_processes:
      return fmt::format("Other programs of this user hold its locked memory: stop other profilers, or run '{}'.{}",
                         command, and_option);
  }
  return fmt::format("Use {}.", option);
}

}  // namespace scorch::capture
