// The columns and the JSON that all reports have in common.
#pragma once

#include <span>

#include "base/json_writer.h"
#include "model/analysis/breakdown.h"
#include "model/analysis/health.h"
#include "views/table/table.h"

namespace scorch::report {

/// A column for each key. JSON and CSV give a function under perf's name, which its namesakes share. So if there are
/// any, a last column has the name that text shows. The profile and the rows must outlive the table.
void add_key_columns(table::Table& table, const profile::Profile& profile, const analysis::Keys& keys,
                     std::span<const analysis::Row> rows);

/// Opens the event's object, and writes its name and its totals.
void begin_json_event(JsonWriter& json, const profile::Event& event);
/// Writes what was lost and what else is amiss, and ends the document.
void end_json_report(JsonWriter& json, const profile::Profile& profile, std::span<const analysis::Finding> findings);

}  // namespace scorch::report
