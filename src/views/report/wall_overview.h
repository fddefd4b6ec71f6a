// What a report of a recording with waits leads with: where each thread's time went, the waits by the call that made
// them, and the longest single ones.
#pragma once

#include <deque>

#include "model/analysis/breakdown.h"
#include "views/report/overview.h"

namespace scorch::report {

/// What it needs of a profile.
constexpr profile::Detail wall_overview_detail = {.stacks = true,
                                                  .threads = true,
                                                  .command_lines = true,
                                                  .inlines = true,
                                                  .waits = {.with_wall = true, .marks_longest = true}};

class WallOverview {
 public:
  /// Nothing unless the profile was loaded for it, and has waits. It must outlive the result.
  static std::optional<WallOverview> of(const profile::Profile& profile);

  std::span<const OverviewSection> sections() const { return sections_; }

 private:
  WallOverview(const profile::Profile& profile, EventId wall) : profile_(&profile), wall_(wall) {}

  const analysis::Breakdown& group(std::initializer_list<std::string_view> names,
                                   std::function<bool(const profile::Entry&)> keep = {});
  void add_states(std::string name, std::string title, std::initializer_list<std::string_view> keys);
  void add_waits();
  void add_longest();
  void add_processes();

  const profile::Profile* profile_;
  EventId wall_;
  /// The tables read these.
  std::deque<analysis::Breakdown> breakdowns_;
  std::vector<OverviewSection> sections_;
};

}  // namespace scorch::report
