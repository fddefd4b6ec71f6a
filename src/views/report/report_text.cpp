#include <algorithm>
#include <utility>

#include "base/text.h"
#include "views/report/report.h"
#include "views/report/row_trees.h"

namespace scorch::report {
namespace {

constexpr size_t column_gap = 2;
constexpr size_t least_column_width = 8;

std::string duration_text(Nanoseconds time) {
  const auto value = static_cast<double>(time);
  return time >= 1'000'000'000 ? fmt::format("{:.2f} s", value / 1e9) : fmt::format("{:.2f} ms", value / 1e6);
}

/// One event's rows, in columns.
class TextTable {
 public:
  TextTable(const profile::Profile& profile, const ReportView& view, const analysis::Table& table,
            const TextStyle& style)
      : view_(view),
        style_(style),
        children_(table.options().children),
        whole_(view.whole(profile.events[table.options().selection.event])),
        rows_(view.shown_rows(table, profile.events[table.options().selection.event])),
        samples_width_(std::max<size_t>(std::to_string(whole_.samples).size(), 7)),
        period_width_(std::max<size_t>(std::to_string(whole_.period).size(), 6)) {
    for (const analysis::Key& key : view.keys) {
      columns_.push_back(make_column(profile, key));
    }
    if (style.width > 0) fit_columns();
  }

  std::span<const analysis::Row> rows() const { return rows_; }

  void write_heading(Output& output) const {
    std::string line = number_headings();
    for (const Column& column : columns_) {
      append_cell(line, column, column.heading);
    }
    style_.write(output, Tone::strong, line);
    output.put('\n');
  }

  void write_row(Output& output, size_t index) {
    const analysis::Row& row = rows_[index];
    if (children_) write_share(output, row.total);
    write_share(output, row.self);
    if (view_.show_samples) output.print("  {:{}}", row.self.samples, samples_width_);
    if (view_.show_period) output.print("  {:{}}", row.self.period, period_width_);
    line_.clear();
    for (const Column& column : columns_) {
      append_cell(line_, column, column.cells[index]);
    }
    line_ += '\n';
    output.write(line_);
  }

 private:
  struct Column {
    std::string heading;
    std::vector<std::string> cells;
    size_t width = 0;
    bool is_number = false;
    /// Function names deserve more room than the rest.
    size_t claim = 1;
  };

  Column make_column(const profile::Profile& profile, const analysis::Key& key) const {
    const bool is_symbol = key.kind == analysis::KeyKind::symbol;
    Column column{.heading = printable(key.heading()), .claim = is_symbol ? 3U : 1U};
    column.width = display_width(column.heading);
    column.cells.reserve(rows_.size());
    const bool needs_width = style_.width > 0 || &key != &view_.keys.back();
    for (const analysis::Row& row : rows_) {
      std::string cell = printable(analysis::key_text(profile, key, row.values));
      if (is_symbol) cell.insert(0, {'[', analysis::level_mark(row.values.level), ']', ' '});
      column.is_number = analysis::key_number(profile, key, row.values).has_value();
      if (needs_width || column.is_number) column.width = std::max(column.width, display_width(cell));
      column.cells.push_back(std::move(cell));
    }
    return column;
  }

  /// Narrows the widest columns until a line fits, or none can give more.
  void fit_columns() {
    size_t total = number_headings().size();
    for (Column& column : columns_) {
      column.width = std::min(column.width, std::max(style_.width, least_column_width));
      total += column_gap + column.width;
    }
    const auto excess = [](const Column& column) {
      return column.is_number || column.width <= least_column_width ? 0 : column.width * 3 / column.claim;
    };
    for (; total > style_.width; --total) {
      Column& widest = *std::ranges::max_element(columns_, {}, excess);
      if (excess(widest) == 0) break;
      --widest.width;
    }
  }

  std::string number_headings() const {
    std::string line = children_ ? "# Children      Self" : "# Overhead";
    if (view_.show_samples) line += fmt::format("  {:>{}}", "Samples", samples_width_);
    if (view_.show_period) line += fmt::format("  {:>{}}", "Period", period_width_);
    return line;
  }

  void write_share(Output& output, const profile::Weight& weight) {
    // Rows of one weight follow each other, and in a long table they are most of it.
    const double share = analysis::share(weight, whole_);
    if (share != last_share_) last_share_text_ = fmt::format("{:9.2f}%", 100 * share);
    last_share_ = share;
    style_.write(output, heat_of(share), last_share_text_);
  }

  void append_cell(std::string& line, const Column& column, const std::string& cell) const {
    line.append(column_gap, ' ');
    const std::string cut = style_.width > 0 ? shortened(cell, column.width) : std::string();
    const std::string& text = style_.width > 0 ? cut : cell;
    const bool is_padded = column.is_number || &column != &columns_.back();
    const size_t padding = is_padded ? column.width - std::min(column.width, display_width(text)) : 0;
    if (column.is_number) line.append(padding, ' ');
    line += text;
    if (!column.is_number) line.append(padding, ' ');
  }

  const ReportView& view_;
  const TextStyle& style_;
  bool children_;
  profile::Weight whole_;
  std::span<const analysis::Row> rows_;
  size_t samples_width_;
  size_t period_width_;
  std::vector<Column> columns_;
  std::string line_;
  double last_share_ = -1;
  std::string last_share_text_;
};

void write_comment(Output& output, const TextStyle& style, std::string_view text) {
  style.write(output, Tone::faint, text.empty() ? "#" : fmt::format("# {}", text));
  output.put('\n');
}

void write_event_summary(Output& output, const profile::Event& event, const ReportView& view, const TextStyle& style) {
  write_comment(output, style,
                fmt::format("Samples: {} of event '{}'", with_separators(event.total.samples), printable(event.name)));
  write_comment(output, style,
                fmt::format("Event count (approx.): {}{}", event.total.period,
                            event.counts_time ? " (" + duration_text(event.total.period) + ")" : ""));
  if (const profile::Weight whole = view.whole(event); whole != event.total) {
    write_comment(output, style,
                  fmt::format("Shares are of all {} samples, before filtering.", with_separators(whole.samples)));
  }
}

void write_event_text(Output& output, const profile::Profile& profile, EventId id, const ReportView& view,
                      const TextStyle& style) {
  const bool has_stacks = profile.events[id].has_stacks && profile.detail.stacks;
  const bool with_trees = has_stacks && view.trees.shown;
  const analysis::Table table(
      profile, {.selection = {id}, .keys = view.keys, .children = has_stacks && view.children, .trees = with_trees});
  TextTable text(profile, view, table, style);
  std::optional<RowTreePrinter> trees;

  write_event_summary(output, profile.events[id], view, style);
  if (with_trees) write_comment(output, style, trees.emplace(output, profile, table, view, style).legend());
  write_comment(output, style, "");
  text.write_heading(output);
  for (size_t index = 0; index < text.rows().size() && output.ok(); ++index) {
    text.write_row(output, index);
    if (trees) trees->print(text.rows()[index]);
  }
}

/// Wrapped on a terminal, and a comment throughout, so that scripts which skip comments see only rows.
void write_finding(Output& output, const TextStyle& style, const analysis::Finding& finding) {
  const std::string text = printable(finding.text);
  std::string line = "# Warning:";
  for (const std::string_view word : split(text, ' ')) {
    if (style.width > 0 && display_width(line) + 1 + display_width(word) > style.width) {
      style.write(output, Tone::warning, line);
      output.put('\n');
      line = "#  ";
    }
    line += ' ';
    line += word;
  }
  style.write(output, Tone::warning, line);
  output.put('\n');
}

}  // namespace

void write_report_text(Output& output, const profile::Profile& profile, const ReportView& view,
                       std::span<const analysis::Finding> findings, const TextStyle& style) {
  bool is_empty = true;
  for (const EventId id : profile.events.ids()) {
    if (profile.events[id].total.samples == 0) continue;
    if (!std::exchange(is_empty, false)) output.put('\n');
    write_event_text(output, profile, id, view, style);
  }
  if (is_empty) write_comment(output, style, "No samples.");
  if (!findings.empty()) output.put('\n');
  for (const analysis::Finding& finding : findings) {
    write_finding(output, style, finding);
  }
}

}  // namespace scorch::report
