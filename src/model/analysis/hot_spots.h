// Where an event's samples are, in the terms of the program's own code. It uses whatever detail the profile has.
#pragma once

#include <vector>

#include "model/analysis/breakdown.h"
#include "model/analysis/code_owners.h"
#include "model/analysis/selection.h"

namespace scorch::analysis {

struct FunctionWeight {
  profile::FunctionId function{};
  Weight weight;
};

/// A function, inlined or not, with its own samples and those in the standard library's code that it called. The
/// kernel's functions stand for themselves.
struct HotFunction {
  profile::FunctionId function{};
  Weight weight;
  /// The part in its own instructions, with what was inlined there.
  Weight in_own_code;
  /// Of its heaviest line, as "parse.c:12". Empty where none is known.
  std::string line;
  /// These are heaviest first. The callers are the nearest that have a name and are not the library's.
  std::vector<FunctionWeight> library_calls;
  std::vector<FunctionWeight> callers;
};

/// Heaviest first.
std::vector<HotFunction> hottest_functions(const profile::Profile& profile, EventId event, const CodeOwners& owners,
                                           size_t count);

/// From the outermost function after the start-up code, always on to the heaviest callee, while that has a twentieth
/// of the samples. Recursion counts once. The library's frames and code without a name are there only at the end.
std::vector<FunctionWeight> hottest_path(const profile::Profile& profile, const Breakdown& samples,
                                         const CodeOwners& owners);

}  // namespace scorch::analysis
