// Divides stretches of threads' lives among states and stacks.
#pragma once

#include <span>

#include "sources/ingest/timeline/timeline.h"

namespace scorch::ingest {

enum class RunState : uint8_t { running, runnable, blocked };

/// Time that goes to one stack.
struct Charge {
  profile::Weight weight;
  /// The one wait or burst of running that it is a part of. Short waits that were not kept lie between the two.
  Timestamp start = 0;
  Timestamp end = 0;
  /// Of a wait, or how long the thread ran in a burst.
  Nanoseconds length = 0;
  /// When it happened, for a view by time.
  Timestamp time = 0;
  PlaceId place{};
  /// Null while running.
  const Span* wait = nullptr;
  RunState state = RunState::running;
  bool is_guessed = false;
};

struct Charges {
  std::vector<Charge> all;
  std::vector<profile::History::Run> runs;
};

/// On the critical path, each moment must be charged to something, even where it is not known what happened in it.
enum class GapFilling : uint8_t { as_recorded, completely };

/// `stretches` do not overlap within a life, and are in time order there. The result points into `timeline`.
///
/// A wait counts as far as it lies in a stretch. A thread's running time is exact, and its ticks in the stretches share
/// it by their weights, so that its stacks have the same shares as in the profile of the CPU.
Charges charge_stretches(Timeline& timeline, std::span<const Stretch> stretches, GapFilling filling);

}  // namespace scorch::ingest
