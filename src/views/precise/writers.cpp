#include <algorithm>

#include "base/csv.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "views/precise/table.h"

namespace scorch::precise {
namespace {

/// Not yet printable.
std::string cell_text(const Cell& cell, int decimals) {
  if (const auto* count = std::get_if<uint64_t>(&cell)) return std::to_string(*count);
  if (const auto* id = std::get_if<int32_t>(&cell)) return std::to_string(*id);
  if (const auto* number = std::get_if<double>(&cell)) return fmt::format("{:.{}f}", *number, decimals);
  if (const auto* address = std::get_if<RuntimeAddress>(&cell)) return fmt::format("{:#x}", raw(*address));
  if (const auto* text = std::get_if<std::string>(&cell)) return *text;
  return {};
}

bool is_absent(const Cell& cell) {
  return std::holds_alternative<std::monostate>(cell);
}

std::string shown_cell(const Column& column, const Cell& cell) {
  if (is_absent(cell)) return "-";
  return column.role == Column::Role::share ? cell_text(cell, 2) + "%" : printable(cell_text(cell, 1));
}

struct ShownColumn {
  size_t index = 0;
  size_t width = 0;
  bool is_text = false;
};

/// Figures that are 0 or absent in every row are left out.
std::vector<ShownColumn> shown_columns(const Table& table, std::span<const Row> rows) {
  constexpr size_t widest_padding = 48;
  std::vector<ShownColumn> shown;
  for (size_t index = 0; index < table.columns.size(); ++index) {
    const Column& column = table.columns[index];
    const auto says_nothing = [&](const Row& row) { return is_absent(row[index]) || row[index] == Cell(uint64_t{0}); };
    if (column.heading.empty() || (column.role == Column::Role::figure && std::ranges::all_of(rows, says_nothing))) {
      continue;
    }
    ShownColumn layout{index, column.heading.size()};
    for (const Row& row : rows) {
      layout.width = std::clamp(display_width(shown_cell(column, row[index])), layout.width, widest_padding);
      layout.is_text = layout.is_text || std::holds_alternative<std::string>(row[index]);
    }
    shown.push_back(layout);
  }
  return shown;
}

std::string aligned(const std::string& text, const ShownColumn& column, bool is_last) {
  if (!column.is_text) return fmt::format("  {:>{}}", text, column.width);
  return "  " + (is_last ? text : padded(text, column.width));
}

void write_text_table(Output& output, const Table& table, size_t most_rows, const TextStyle& style) {
  const auto rows = std::span(table.rows).first(std::min(most_rows, table.rows.size()));
  const std::vector<ShownColumn> shown = shown_columns(table, rows);
  output.print("# {}\n", table.title);
  std::string headings;
  for (const ShownColumn& column : shown) {
    headings += aligned(table.columns[column.index].heading, column, &column == &shown.back());
  }
  headings.front() = '#';
  style.write(output, Tone::faint, headings);
  output.put('\n');

  for (const Row& row : rows) {
    for (const ShownColumn& column : shown) {
      const Cell& cell = row[column.index];
      const bool is_share = table.columns[column.index].role == Column::Role::share;
      style.write(output, is_share ? heat_of(std::get<double>(cell) / 100) : Tone::plain,
                  aligned(shown_cell(table.columns[column.index], cell), column, &column == &shown.back()));
    }
    output.put('\n');
  }
  if (rows.size() < table.rows.size()) {
    output.print("# {} more rows: --format csv has them all\n", with_separators(table.rows.size() - rows.size()));
  }
  output.put('\n');
}

void write_json_cell(JsonWriter& json, const Cell& cell) {
  std::visit(
      [&]<class Value>(const Value& value) {
        if constexpr (std::is_same_v<Value, RuntimeAddress>) {
          json.address(raw(value));
        } else if constexpr (!std::is_same_v<Value, std::monostate>) {
          json.value(value);
        }
      },
      cell);
}

void write_json_table(JsonWriter& json, const Table& table) {
  json.key(table.name).begin_array();
  for (const Row& row : table.rows) {
    json.begin_object();
    for (size_t index = 0; index < row.size(); ++index) {
      if (!is_absent(row[index])) write_json_cell(json.key(table.columns[index].name), row[index]);
    }
    json.end_object();
  }
  json.end_array();
}

void write_csv_rows(Output& output, std::string_view event, const Table& table, std::span<const std::string> names) {
  std::vector<size_t> indexes;
  for (const std::string& name : names) {
    indexes.push_back(
        static_cast<size_t>(std::ranges::find(table.columns, name, &Column::name) - table.columns.begin()));
  }
  for (const Row& row : table.rows) {
    output.print("{},{}", csv_field(event), table.name);
    for (const size_t index : indexes) {
      output.put(',');
      if (index == row.size()) continue;
      const std::string text = cell_text(row[index], 2);
      output.write(std::holds_alternative<std::string>(row[index]) ? csv_field(text) : text);
    }
    output.put('\n');
  }
}

}  // namespace

void write_text(Output& output, const Report& report, std::span<const analysis::Finding> findings,
                const TextStyle& style) {
  constexpr size_t most_shared_rows = 40;
  for (const EventTables& event : report.events) {
    style.write(output, Tone::strong,
                fmt::format("# {} samples of {}", with_separators(event.total.samples), printable(event.name)));
    output.put('\n');
    for (const Table& table : event.tables) {
      write_text_table(output, table, SIZE_MAX, style);
    }
  }
  if (!report.shared_lines.rows.empty()) write_text_table(output, report.shared_lines, most_shared_rows, style);
  for (const analysis::Finding& finding : findings) {
    style.write(output, Tone::warning, "# warning: " + printable(finding.text));
    output.put('\n');
  }
}

void write_json(Output& output, const Report& report, std::span<const analysis::Finding> findings) {
  JsonWriter json(output);
  json.begin_object().key("events").begin_array();
  for (const EventTables& event : report.events) {
    json.begin_object().field("name", event.name);
    json.field("samples", event.total.samples).field("period", event.total.period);
    for (const Table& table : event.tables) {
      write_json_table(json, table);
    }
    json.end_object();
  }
  json.end_array();
  if (!report.shared_lines.columns.empty()) write_json_table(json, report.shared_lines);
  json.field("lost", report.lost_samples).key("warnings").begin_array();
  for (const analysis::Finding& finding : findings) {
    json.value(finding.text);
  }
  json.end_array().end_object().end_line();
}

void write_csv(Output& output, const Report& report) {
  std::vector<std::pair<std::string_view, const Table*>> tables;
  for (const EventTables& event : report.events) {
    for (const Table& table : event.tables) {
      tables.emplace_back(event.name, &table);
    }
  }
  if (!report.shared_lines.rows.empty()) tables.emplace_back("", &report.shared_lines);

  std::vector<std::string> names;
  output.write("event,table");
  for (const auto& [event, table] : tables) {
    for (const Column& column : table->columns) {
      if (std::ranges::find(names, column.name) != names.end()) continue;
      names.push_back(column.name);
      output.print(",{}", column.name);
    }
  }
  output.put('\n');
  for (const auto& [event, table] : tables) {
    write_csv_rows(output, event, *table, names);
  }
}

}  // namespace scorch::precise
