#pragma once

#include <functional>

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
/// `build_call_tree` would, without the memory for a tree that is read only once.
void walk_named_stacks(const profile::Profile& profile, const Selection& selection,
                       const std::function<void(profile::ThreadId)>& enter_thread,
                       const std::function<void(const StackStep&)>& enter_frame);

}  // namespace scorch::analysis
