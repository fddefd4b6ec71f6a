// The interactive flame graph: one HTML file that holds its data and the sources under web/.
#pragma once

#include <span>

#include "base/output.h"
#include "model/analysis/health.h"
#include "model/profile/profile.h"

namespace scorch::page {

inline constexpr profile::Detail page_detail = {.stacks = true,
                                                .threads = true,
                                                .inlines = true,
                                                .lines = true,
                                                .whole_functions = true,
                                                .time_step = 1'000'000,
                                                .max_time_steps = 400,
                                                .waits = {.with_wall = true}};
inline constexpr profile::Detail diff_page_detail = {.stacks = true, .inlines = true, .lines = true};

/// Shows every event. Its bytes follow from the profile's content, whatever the order of stacks and entries.
void write_flame_page(Output& output, const profile::Profile& profile, std::span<const analysis::Finding> findings);

struct DiffSide {
  const profile::Profile& profile;
  EventId event{};
  std::span<const analysis::Finding> findings;
};

/// The same page, coloured by change. Functions match by name. `shares` compares shares instead of absolute cost.
void write_diff_page(Output& output, const DiffSide& before, const DiffSide& after, bool shares = false);

}  // namespace scorch::page
