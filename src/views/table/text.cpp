#include "views/table/text.h"

#include <algorithm>

#include "base/text.h"

namespace scorch::table {
namespace {

constexpr size_t column_gap = 2;

std::string shown_text(const Cell& cell, const Column& column) {
  if (const auto* text = std::get_if<std::string>(&cell)) return printable(*text);
  if (std::holds_alternative<std::monostate>(cell)) return "-";
  return column.role == Role::share ? text_of(cell, 2) + '%' : text_of(cell, column.text_decimals);
}

}  // namespace

TextTable::TextTable(const Table& table, const TextLayout& layout, const TextStyle& style)
    : layout_(layout), style_(style) {
  for (const Column& column : table.columns) {
    if (column.heading.empty()) continue;
    TextColumn formatted = format_column(column, table.row_count);
    const bool is_hidden = layout.hides_empty_figures && column.role == Role::figure && !formatted.has_values;
    if (!is_hidden) columns_.push_back(std::move(formatted));
  }
  measure_columns();
  if (shortens_names()) fit_columns();
}

TextTable::TextColumn TextTable::format_column(const Column& column, size_t row_count) {
  TextColumn formatted{.heading = printable(column.heading), .width = column.least_width, .room = column.room};
  formatted.cells.reserve(row_count);
  Cell previous;
  for (size_t row = 0; row < row_count; ++row) {
    Cell cell = column.cell(row);
    // Rows of one weight follow each other, and in a long table they are most of it. Formatting a share is slow.
    const bool repeats = column.role == Role::share && row > 0 && cell == previous;
    formatted.cells.push_back(repeats ? formatted.cells.back() : shown_text(cell, column));
    if (column.role == Role::share) {
      const auto* percent = std::get_if<double>(&cell);
      formatted.tones.push_back(percent != nullptr ? heat_of(*percent / 100) : Tone::plain);
    }
    formatted.holds_names |= column.role == Role::key && std::holds_alternative<std::string>(cell);
    formatted.has_values |= !std::holds_alternative<std::monostate>(cell) && cell != Cell(uint64_t{0});
    previous = std::move(cell);
  }
  return formatted;
}

void TextTable::measure_columns() {
  for (TextColumn& column : columns_) {
    column.width = std::max(column.width, display_width(column.heading));
    // Nothing follows the last column, so its names need no padding.
    const bool is_open = column.holds_names && &column == &columns_.back();
    if (is_open && !shortens_names()) continue;
    const size_t widest = is_open ? SIZE_MAX : layout_.widest_padding;
    for (const std::string& cell : column.cells) {
      column.width = std::max(column.width, std::min(display_width(cell), widest));
    }
  }
}

/// Narrows the widest columns of names until a line fits the terminal, or none can give more.
void TextTable::fit_columns() {
  size_t total = layout_.indent;
  for (TextColumn& column : columns_) {
    if (column.holds_names) column.width = std::min(column.width, std::max(style_.width, layout_.least_name_width));
    total += column.width + (&column == &columns_.front() ? 0 : column_gap);
  }
  const auto excess = [&](const TextColumn& column) {
    const bool can_give = column.holds_names && column.room > 0 && column.width > layout_.least_name_width;
    return can_give ? static_cast<double>(column.width) / column.room : 0;
  };
  for (; total > style_.width; --total) {
    TextColumn& widest = *std::ranges::max_element(columns_, {}, excess);
    if (excess(widest) == 0) break;
    --widest.width;
  }
}

void TextTable::append_cell(const TextColumn& column, const std::string& cell) {
  if (const std::string_view separator = layout_.separator; !separator.empty()) {
    if (&column != &columns_.front()) line_ += separator;
    std::string text = cell;
    for (size_t at = text.find(separator); column.holds_names && at != std::string::npos;
         at = text.find(separator, at + 1)) {
      text.replace(at, separator.size(), ".");
    }
    line_ += text;
    return;
  }
  line_.append(&column == &columns_.front() ? layout_.indent : column_gap, ' ');
  const bool is_shortened = column.holds_names && shortens_names();
  const std::string cut = is_shortened ? shortened(cell, column.width) : std::string();
  const std::string& text = is_shortened ? cut : cell;
  const bool is_padded = !column.holds_names || &column != &columns_.back();
  const size_t padding = is_padded ? column.width - std::min(column.width, display_width(text)) : 0;
  if (!column.holds_names) line_.append(padding, ' ');
  line_ += text;
  if (column.holds_names) line_.append(padding, ' ');
}

void TextTable::write_heading(Output& output) {
  line_.clear();
  for (const TextColumn& column : columns_) {
    append_cell(column, column.heading);
  }
  line_.replace(0, layout_.separator.empty() ? 1 : 0, layout_.separator.empty() ? "#" : "# ");
  if (layout_.is_comment) line_.erase(line_.find_last_not_of(' ') + 1);
  style_.write(output, layout_.heading_tone, line_);
  output.put('\n');
}

void TextTable::write_row(Output& output, size_t row, Tone tone) {
  line_.clear();
  for (const TextColumn& column : columns_) {
    const bool has_own_tone = style_.color && tone == Tone::plain && !column.tones.empty();
    if (has_own_tone) output.write(std::exchange(line_, {}));
    append_cell(column, column.cells[row]);
    if (layout_.is_comment && &column == &columns_.front()) line_.replace(0, 1, "#");
    if (has_own_tone) style_.write(output, column.tones[row], std::exchange(line_, {}));
  }
  if (layout_.is_comment) line_.erase(line_.find_last_not_of(' ') + 1);
  style_.write(output, tone, line_);
  output.put('\n');
}

}  // namespace scorch::table
