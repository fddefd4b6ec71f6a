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

  // No recording holds the following. They are read out of the samples of a recorded event.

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

constexpr Unit unit_of(EventKind kind) {
  return kind == EventKind::cpu_time || kind == EventKind::blocked_time ? Unit::nanoseconds : Unit::events;
}

}  // namespace scorch::records
