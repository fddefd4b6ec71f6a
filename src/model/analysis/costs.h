// One side of a comparison: costs under names that hold across profiles, with what their noise is worked out from.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/analysis/keys.h"

namespace scorch::analysis {

struct Cost {
  uint64_t samples = 0;
  /// The sum of the samples' periods. Where a recording has none, each counts as 1.
  uint64_t amount = 0;
  /// The sum of their squares, which estimates the variance of `amount`. An integer, so that no order of adding
  /// changes it. It is exact if each entry's samples have one period, as with `Detail::time_step` 1.
  __uint128_t squares = 0;

  Cost& operator+=(const Cost& other) {
    samples += other.samples;
    amount += other.amount;
    squares += other.squares;
    return *this;
  }
};

/// Of one entry.
Cost cost_of(const profile::Profile& profile, const profile::Entry& entry);

/// What all code without names in a binary is called in a comparison: "[NAME]".
std::string unnamed_code_in(const std::string& binary);

/// The text of each key.
using RowName = std::vector<std::string>;
/// From a binary's name in one profile to its name in another.
using Renames = std::map<std::string, std::string, std::less<>>;

struct Costs {
  Cost total;
  std::map<RowName, Cost> rows;
};

/// Code without a name is one row per binary, "[NAME]", since its addresses mean nothing in another build. With
/// `children`, a sample counts once for each row in its stack.
Costs gather_costs(const profile::Profile& profile, EventId event, const Keys& keys, bool children,
                   const Renames& renames = {});

/// Pairs the binaries that only one profile has, where most of the functions seen in one are in the other too.
Renames find_renamed_binaries(const profile::Profile& before, const profile::Profile& after);

}  // namespace scorch::analysis
