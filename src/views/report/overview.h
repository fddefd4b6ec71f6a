// The short tables with which a report leads, for waits and for the heap.
#pragma once

#include <span>
#include <string>

#include "base/json_writer.h"
#include "base/text_style.h"
#include "views/table/table.h"

namespace scorch::report {

struct OverviewSection {
  /// As JSON spells it. JSON leaves out a section without one.
  std::string name;
  /// Text leaves out a section without one.
  std::string title;
  table::Table table;
  size_t most_text_rows = 12;
  /// Text then has the title even without rows.
  bool emptiness_is_news = false;

  /// Text then leaves out the keys that are empty in all of its rows.
  void hide_empty_keys();
};

/// All its lines are comments, so that scripts which skip those see only the report's rows.
void write_overview_text(Output& output, std::span<const OverviewSection> sections, const TextStyle& style);
/// An object with a member for each table.
void write_overview_json(JsonWriter& json, std::span<const OverviewSection> sections);

}  // namespace scorch::report
