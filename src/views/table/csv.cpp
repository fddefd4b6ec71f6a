#include "views/table/csv.h"

#include <algorithm>
#include <map>

#include "base/csv.h"

namespace scorch::table {
namespace {

/// A column of the file: its name, and how many columns of that name come before it. A fleet's label may be called
/// "event" or "percent", and then has a column beside the report's own.
using CsvColumn = std::pair<std::string, size_t>;

std::map<CsvColumn, const Column*> named_columns(const Table& table, std::vector<CsvColumn>& header) {
  std::map<CsvColumn, const Column*> columns;
  for (const Column& column : table.columns) {
    if (column.name.empty()) continue;
    CsvColumn place{column.group.empty() ? column.name : column.group + '.' + column.name, 0};
    while (!columns.try_emplace(place, &column).second) {
      ++place.second;
    }
    if (std::ranges::count(header, place) == 0) header.push_back(place);
  }
  return columns;
}

void write_csv_rows(Output& output, size_t row_count, std::span<const Column* const> columns) {
  for (size_t row = 0; row < row_count && output.ok(); ++row) {
    for (size_t index = 0; index < columns.size(); ++index) {
      if (index > 0) output.put(',');
      if (columns[index] == nullptr) continue;
      const Cell cell = columns[index]->cell(row);
      // Only text is quoted and guarded, or a negative number would turn into text too.
      const auto* text = std::get_if<std::string>(&cell);
      output.write(text != nullptr ? csv_field(*text) : text_of(cell, columns[index]->decimals));
    }
    output.put('\n');
  }
}

}  // namespace

void write_csv(Output& output, std::span<const Table> tables) {
  std::vector<CsvColumn> header;
  std::vector<std::map<CsvColumn, const Column*>> named;
  for (const Table& table : tables) {
    named.push_back(named_columns(table, header));
  }
  for (size_t index = 0; index < header.size(); ++index) {
    output.print("{}{}", index > 0 ? "," : "", csv_field(header[index].first));
  }
  output.put('\n');

  for (size_t index = 0; index < tables.size(); ++index) {
    std::vector<const Column*> columns(header.size());
    std::ranges::transform(header, columns.begin(), [&](const CsvColumn& place) { return named[index][place]; });
    write_csv_rows(output, tables[index].row_count, columns);
  }
}

}  // namespace scorch::table
