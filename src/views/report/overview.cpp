#include "views/report/overview.h"

#include <algorithm>

#include "base/text.h"
#include "views/table/json.h"
#include "views/table/text.h"

namespace scorch::report {

void OverviewSection::hide_empty_keys() {
  for (table::Column& column : table.columns) {
    bool is_empty = column.role == table::Role::key;
    for (size_t row = 0; is_empty && row < std::min(table.row_count, most_text_rows); ++row) {
      is_empty = column.cell(row) == table::Cell(std::string());
    }
    if (is_empty) column.heading.clear();
  }
}

void write_overview_text(Output& output, std::span<const OverviewSection> sections, const TextStyle& style) {
  for (const OverviewSection& section : sections) {
    if (section.title.empty() || (section.table.row_count == 0 && !section.emptiness_is_news)) continue;
    const table::Table shown{std::min(section.table.row_count, section.most_text_rows), section.table.columns};
    table::TextTable text(
        shown, {.widest_padding = 48, .least_name_width = 8, .heading_tone = Tone::faint, .is_comment = true}, style);
    style.write(output, Tone::strong, "# " + section.title);
    output.put('\n');
    if (shown.row_count > 0) text.write_heading(output);
    for (size_t row = 0; row < shown.row_count; ++row) {
      text.write_row(output, row);
    }
    if (const size_t hidden = section.table.row_count - shown.row_count; hidden > 0) {
      style.write(output, Tone::faint, fmt::format("# {} more: --format json has them all", with_separators(hidden)));
      output.put('\n');
    }
    output.write("#\n");
  }
}

void write_overview_json(JsonWriter& json, std::span<const OverviewSection> sections) {
  json.begin_object();
  for (const OverviewSection& section : sections) {
    if (!section.name.empty()) table::write_json(json.key(section.name), section.table);
  }
  json.end_object();
}

}  // namespace scorch::report
