#pragma once

#include <functional>
#include <span>

#include "model/analysis/selection.h"

namespace scorch::analysis {

struct StackStep {
  /// 0 for the outermost frame.
  uint32_t depth = 0;
  profile::FunctionId function{};
  /// Of the stacks that end here.
  Weight self;
};

/// Walks all stacks depth first, with threads and frames of one name merged and in order of name. It shows what
/// `build_call_tree` would, without the memory for a tree that is read only once. `enter_frames` gets a stretch of the
/// walk at a time, on any one thread, while another works out the next stretch.
void walk_named_stacks(const profile::Profile& profile, const Selection& selection,
                       const std::function<void(profile::ThreadId)>& enter_thread,
                       const std::function<void(std::span<const StackStep>)>& enter_frames);

}  // namespace scorch::analysis
