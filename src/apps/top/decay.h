// The counts of a live view, which are an ordinary profile.
#pragma once

#include <vector>

#include "model/profile/profile.h"

namespace scorch::top {

/// The entries of `profile` with an eighth of each function's samples gone, to within one sample.
///
/// Whole samples are dropped, every eighth in the order of functions, so counts need no fractions and entries end at
/// zero instead of shrinking for ever. `round` counts the calls, and moves the choice of samples along.
std::vector<profile::Entry> decayed_entries(const profile::Profile& profile, uint64_t round);

/// `fresh` plus some entries of `earlier`. It keeps only the threads, code and text that those entries use. Losses and
/// times add up, and all else that describes the run is as in `fresh`.
profile::Profile combined(const profile::Profile& earlier, std::span<const profile::Entry> entries,
                          const profile::Profile& fresh);

}  // namespace scorch::top
