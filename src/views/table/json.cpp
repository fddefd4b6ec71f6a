#include "views/table/json.h"

namespace scorch::table {

void write_json_row(JsonWriter& json, const Table& table, size_t row) {
  json.begin_object();
  std::string_view group;
  for (const Column& column : table.columns) {
    if (column.name.empty()) continue;
    if (column.group != group) {
      if (!group.empty()) json.end_object();
      group = column.group;
      if (!group.empty()) json.key(group).begin_object();
    }
    const auto write_field = [&]<class Value>(const Value& value) {
      if constexpr (std::is_same_v<Value, RuntimeAddress>) {
        json.key(column.name).address(raw(value));
      } else if constexpr (!std::is_same_v<Value, std::monostate>) {
        json.field(column.name, value);
      } else if (!group.empty()) {
        json.key(column.name).null();
      }
    };
    std::visit(write_field, column.cell(row));
  }
  if (!group.empty()) json.end_object();
  json.end_object();
}

void write_json(JsonWriter& json, const Table& table) {
  json.begin_array();
  for (size_t row = 0; row < table.row_count; ++row) {
    write_json_row(json, table, row);
  }
  json.end_array();
}

}  // namespace scorch::table
