#pragma once

#include <string>
#include <vector>

#include "base/output.h"
#include "base/text_style.h"
#include "views/table/table.h"

namespace scorch::table {

struct TextLayout {
  /// The spaces before the first column. The line of headings starts with '#', so that scripts can skip it.
  size_t indent = 2;
  /// A longer name pushes the rest of its own line to the right, and does not widen the column for all rows.
  size_t widest_padding = SIZE_MAX;
  /// On a terminal, names are shortened until a line fits, but to no less than this. With 0 they stay whole.
  size_t least_name_width = 0;
  /// Leaves out a figure that is 0 or absent in every row.
  bool hides_empty_figures = false;
  Tone heading_tone = Tone::strong;
  /// Each row starts with '#' too.
  bool is_comment = false;
  /// If not empty, it stands between the cells in place of all padding. As in perf, a name has a dot for each of them.
  std::string_view separator;
};

/// A table in aligned columns. It is written row by row, so that a caller can put call trees between the rows.
class TextTable {
 public:
  TextTable(const Table& table, const TextLayout& layout, const TextStyle& style);

  void write_heading(Output& output);
  /// In the plain tone, each share has the colour of its size. Any other tone holds for the whole line.
  void write_row(Output& output, size_t row, Tone tone = Tone::plain);

 private:
  struct TextColumn {
    std::string heading;
    /// Printable.
    std::vector<std::string> cells;
    /// Empty unless the column holds shares.
    std::vector<Tone> tones;
    size_t width = 0;
    unsigned room = 0;
    /// Names stand on the left of their column, and all else on the right.
    bool holds_names = false;
    bool has_values = false;
  };

  static TextColumn format_column(const Column& column, size_t row_count);
  void measure_columns();
  void fit_columns();
  void append_cell(const TextColumn& column, const std::string& cell);
  bool shortens_names() const { return style_.width > 0 && layout_.least_name_width > 0; }

  TextLayout layout_;
  TextStyle style_;
  std::vector<TextColumn> columns_;
  std::string line_;
};

}  // namespace scorch::table
