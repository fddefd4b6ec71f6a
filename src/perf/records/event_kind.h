// What an event measures. Code decides by the kind and the unit, never by the name, which users can choose freely.
#pragma once

#include <cstdint>

namespace scorch::records {

enum class EventKind : uint8_t {
  /// Occurrences of something: cycles, cache misses, page faults, hits of a tracepoint.
  occurrences,
  /// Time that a thread ran on a CPU.
  cpu_time,
  /// Time that a thread was blocked.
  blocked_time,
  /// Time that a thread waited for a CPU.
  runnable_time,
  /// Bytes that were allocated on the heap.
  allocated_bytes,

  // No recording holds the following. They are read out of the samples of recorded events.

  /// All of a thread's time: running, runnable and blocked.
  wall_time,
  /// Sampled loads and stores.
  accesses,
  /// Instruction fetches that AMD's IBS followed.
  fetches,
  /// Micro-operations that AMD's IBS followed.
  ops,
  /// The taken branches in the samples' branch stacks.
  branches,
  /// The allocated bytes that were in use when the heap was largest, and those that were never freed.
  bytes_at_peak,
  live_bytes,
};

/// What a period counts.
enum class Unit : uint8_t { events, nanoseconds, bytes, cycles };

/// Whether its samples are stretches of a thread's life, which differ in length, and not ticks of a clock or a counter.
constexpr bool has_waits(EventKind kind) {
  return kind == EventKind::blocked_time || kind == EventKind::runnable_time || kind == EventKind::wall_time;
}

constexpr bool is_of_heap(EventKind kind) {
  return kind == EventKind::allocated_bytes || kind == EventKind::bytes_at_peak || kind == EventKind::live_bytes;
}

/// Whether its samples end in a call of the program's own, such as one that waits or allocates. Their periods differ
/// widely, so their number says little.
constexpr bool is_made_of_calls(EventKind kind) {
  return has_waits(kind) || is_of_heap(kind);
}

constexpr Unit unit_of(EventKind kind) {
  if (is_of_heap(kind)) return Unit::bytes;
  return kind == EventKind::cpu_time || has_waits(kind) ? Unit::nanoseconds : Unit::events;
}

}  // namespace scorch::records
