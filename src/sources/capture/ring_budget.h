// How much memory the rings take, and what stacks and rates they then allow. These are pure functions.
//
// Rings are locked memory. The kernel gives each user `kernel.perf_event_mlock_kb` for every online CPU, as one pool
// for all of that user's processes, and each process its RLIMIT_MEMLOCK on top. A ring costs its size plus one page,
// so the usual 516 KiB are exactly one ring of 512 KiB on each CPU.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sources/capture/plan.h"

namespace scorch::capture {

/// Of each CPU's rings.
struct RingSizes {
  size_t samples = 0;
  /// Mappings have a ring of their own, so that a flood of samples cannot push them out. It is 0 where memory is so
  /// short that they share the ring of the samples.
  size_t sideband = 0;

  bool is_shared() const { return sideband == 0; }
  bool operator==(const RingSizes&) const = default;
};

/// What a capture would like to have.
struct RingRequest {
  /// Of each ring for samples.
  size_t bytes = 0;
  /// The user chose `bytes`, so the budget does not apply.
  bool is_explicit = false;
  bool copies_stacks = false;
  /// Only these CPUs need a ring for samples. Mappings can be made on any CPU.
  size_t sampled_cpus = 1;
};

/// The smallest ring that gets stacks of `largest_stack_size` without being asked.
inline constexpr size_t ring_for_largest_stacks = 2 << 20;

/// The most that all rings take together, also for root: 640 MiB, or one ring of 512 KiB a CPU if that is more.
uint64_t ring_budget(const SystemLimits& limits);
uint64_t locked_bytes(const RingSizes& sizes, const RingRequest& request, const SystemLimits& limits);

/// Room for about an eighth of a second of these events' samples, and at a low rate still for the largest stacks.
size_t wanted_ring_bytes(std::span<const kernel::EventSpec> specs, size_t sampled_cpus);
/// The sizes to try, best first and each cheaper than the one before. The first is within the budget and the limit on
/// locked memory, if any is. The others are for when the user's other processes hold a part of the pool.
std::vector<RingSizes> ring_choices(const RingRequest& request, const SystemLimits& limits);

/// A sample reserves its whole stack size in the ring, so a small ring needs short stacks to hold enough samples.
uint32_t stack_size_for_ring(size_t ring_bytes);
/// How long these events take at least to fill a ring. Nothing if their rate is not known.
std::optional<Nanoseconds> time_to_fill(size_t ring_bytes, std::span<const kernel::EventSpec> specs);
/// The default frequency, or a lower one if these events would otherwise fill the ring too soon.
uint64_t default_frequency_for_ring(size_t ring_bytes, std::span<const kernel::EventSpec> specs);

/// When the rings of samples are read.
struct ReadingPace {
  /// This many bytes in one ring wake the reader.
  size_t wake_bytes = 0;
  /// The reader then pauses for this long. Otherwise many CPUs that each wake it early would never let it sleep.
  Nanoseconds rest = 0;
};
ReadingPace reading_pace(size_t ring_bytes, std::span<const kernel::EventSpec> specs);

/// Why the rings are no larger, and how to get larger ones.
struct RingAdvice {
  enum class Limit : uint8_t { request, budget, locked_memory, other_processes };
  Limit limit = Limit::request;
  /// The command that lets this user lock enough memory. Empty if they already may.
  std::string command;
  /// The option that asks for such rings. Empty if they are then taken without asking.
  std::string option;

  std::string sentence() const;
};
/// How to get rings of `needed_bytes`, where the kernel granted `granted`.
RingAdvice advise_on_rings(const RingSizes& granted, size_t needed_bytes, const RingRequest& request,
                           const SystemLimits& limits);

}  // namespace scorch::capture
