#pragma once

#include "base/json_writer.h"
#include "views/table/table.h"

namespace scorch::table {

/// One row as an object. A cell without a value has no field.
void write_json_row(JsonWriter& json, const Table& table, size_t row);
/// An array of all rows.
void write_json(JsonWriter& json, const Table& table);

}  // namespace scorch::table
