// What a report of a recording with waits leads with: where each thread's time went, the waits by the call that made
// them, and the longest single ones.
#pragma once

#include <deque>

#include "base/json_writer.h"
#include "base/text_style.h"
#include "model/analysis/breakdown.h"
#include "views/table/table.h"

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

  /// All its lines are comments, so that scripts which skip those see only the report's rows.
  void write_text(Output& output, const TextStyle& style) const;
  /// An object with a member for each table.
  void write_json(JsonWriter& json) const;

 private:
  struct Section {
    /// As JSON spells it.
    std::string name;
    /// Text leaves out a section without one.
    std::string title;
    table::Table table;
  };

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
  std::vector<Section> sections_;
};

}  // namespace scorch::report
