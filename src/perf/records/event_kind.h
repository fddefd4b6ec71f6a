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
};

/// What a period counts.
enum class Unit : uint8_t { events, nanoseconds, bytes, cycles };

/// Whether its samples are stretches of a thread's life, which differ in length, and not ticks of a clock or a counter.
constexpr bool has_waits(EventKind kind) {
  return kind == EventKind::blocked_time || kind == EventKind::runnable_time || kind == EventKind::wall_time;
}

constexpr Unit unit_of(EventKind kind) {
  return kind == EventKind::cpu_time || has_waits(kind) ? Unit::nanoseconds : Unit::events;
}

}  // namespace scorch::records
