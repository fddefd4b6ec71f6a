// The interactive page: one HTML file that holds its data and the sources under web/.
#pragma once

#include <span>

#include "base/output.h"
#include "model/profile/profile.h"
#include "views/page/listings.h"

namespace scorch::page {

/// Up to four minutes, samples at the default rate keep a time of their own.
inline constexpr profile::Detail page_detail = {.stacks = true,
                                                .threads = true,
                                                .command_lines = true,
                                                .inlines = true,
                                                .lines = true,
                                                .whole_functions = true,
                                                .time_step = 1000,
                                                .max_time_steps = 1 << 19,
                                                .history = true,
                                                .waits = {.with_wall = true}};
inline constexpr profile::Detail diff_page_detail = {.stacks = true, .inlines = true, .lines = true};

struct PageNotes {
  std::vector<std::string> warnings;
  /// What narrowed the profile before it reached the page, such as "the thread name 'worker'".
  std::vector<std::string> filters;
};

/// Shows every event. Its bytes follow from the profile's content, whatever the order of stacks and entries.
void write_flame_page(Output& output, const profile::Profile& profile, const PageNotes& notes,
                      std::span<const Listing> listings = {});

struct DiffSide {
  const profile::Profile& profile;
  EventId event{};
};

/// The same page, coloured by change. Functions match by name. `shares` compares shares instead of absolute cost.
void write_diff_page(Output& output, const DiffSide& before, const DiffSide& after, const PageNotes& notes,
                     bool shares = false);

/// Whether a file that starts like this is such a page.
bool is_page(std::string_view start);

}  // namespace scorch::page
