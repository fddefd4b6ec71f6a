#include "sources/runtimes/placement.h"

#include <algorithm>

namespace scorch::runtimes {
namespace {

using Places = std::optional<std::vector<size_t>>;

/// No evaluator's frame is larger. The unwinder does not tell where the last frame of a cut stack ends.
constexpr uint64_t largest_evaluator_frame = 4096;

Places place_by_address(std::span<const EvaluatorCall> calls, const NativeStack& native) {
  const std::span<const uint64_t> starts = native.stack_pointers;
  const bool ends_in_evaluator = !native.evaluators.empty() && native.evaluators.back() + 1 == starts.size();
  const auto holds = [&](size_t frame, uint64_t address) {
    const uint64_t last_end = starts[frame] + (ends_in_evaluator ? largest_evaluator_frame : 0);
    return starts[frame] <= address && address < (frame + 1 < starts.size() ? starts[frame + 1] : last_end);
  };

  std::vector<size_t> places;
  size_t frame = 0;
  for (const EvaluatorCall& call : calls) {
    while (frame < starts.size() && !holds(frame, call.stack_address)) {
      ++frame;
    }
    if (frame == starts.size()) {
      const bool is_cut_off = !native.is_whole && call.stack_address > starts.back();
      return is_cut_off ? Places(places) : std::nullopt;
    }
    places.push_back(frame++);
  }
  return places;
}

Places place_by_count(size_t calls, const NativeStack& native) {
  std::span<const size_t> evaluators = native.evaluators;
  if (native.is_whole && calls > evaluators.size()) return std::nullopt;
  // The innermost call has no frames yet in its first instructions, and none any more in its last.
  if (native.is_whole && calls + 1 == evaluators.size()) evaluators = evaluators.subspan(1);
  evaluators = evaluators.first(std::min(calls, evaluators.size()));
  return std::vector(evaluators.begin(), evaluators.end());
}

}  // namespace

Places place_calls(std::span<const EvaluatorCall> calls, const NativeStack& native, Moment moment) {
  const bool has_addresses = !native.stack_pointers.empty() && !calls.empty() && calls.front().stack_address != 0;
  Places places = has_addresses ? place_by_address(calls, native) : place_by_count(calls.size(), native);
  if (places && moment == Moment::near_sample && !std::ranges::equal(*places, native.evaluators)) return std::nullopt;
  return places;
}

}  // namespace scorch::runtimes
