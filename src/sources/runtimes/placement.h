// Where a runtime's frames belong among the native ones. These are pure functions.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sources/runtimes/runtime.h"

namespace scorch::runtimes {

/// The user's part of a sample's stack. Frames are numbered from the innermost.
struct NativeStack {
  /// The frames that are in the evaluator's code, in order.
  std::span<const size_t> evaluators;
  /// Of every frame. Empty if they are not known.
  std::span<const uint64_t> stack_pointers;
  /// Whether it reaches the thread's root.
  bool is_whole = true;
};

/// When the runtime's frames were read. Those of another moment must agree with the native stack in every call.
enum class Moment : uint8_t { at_sample, near_sample };

/// The native frame of each call. The calls that are beyond the end of a cut stack are left out. Nothing if the two
/// stacks do not fit together.
std::optional<std::vector<size_t>> place_calls(std::span<const EvaluatorCall> calls, const NativeStack& native,
                                               Moment moment);

}  // namespace scorch::runtimes
