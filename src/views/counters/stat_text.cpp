#include "base/text.h"
#include "views/counters/metric_text.h"
#include "views/counters/perf_layout.h"
#include "views/counters/stat_writers.h"

namespace scorch::counters {
namespace {

struct TextColumns {
  size_t label = 0;
  size_t unit = 4;
  size_t event = 32;
  size_t cgroup = 0;

  void widen_for(const counting::CounterLine& line) {
    const size_t label_width = display_width(label_and_cpus(line.scope, line.cpu_count));
    if (label_width > 0) label = std::max(label, label_width + 1);
    unit = std::max(unit, display_width(shown_unit(line)));
    event = std::max(event, display_width(printable(line.event)));
    if (!line.scope.cgroup.empty()) cgroup = std::max(cgroup, display_width(printable(line.scope.cgroup)) + 1);
  }
};

std::string ratio_text(const std::optional<counting::Ratio>& ratio) {
  if (!ratio) return "";
  const std::string_view gap = ratio->is_percent ? "% " : ratio->decimals == 2 ? "  " : " ";
  return fmt::format("# {:{}.{}f}{}{}", ratio->value, 5 + ratio->decimals, ratio->decimals, gap, ratio->unit);
}

std::string text_row(const counting::CounterLine& line, const TextColumns& columns) {
  std::string row = fmt::format(
      "{}{:>18} {} {} {}{:<38}", padded(label_and_cpus(line.scope, line.cpu_count), columns.label),
      shown_value(line, true), padded(shown_unit(line), columns.unit), padded(printable(line.event), columns.event),
      padded(printable(line.scope.cgroup), columns.cgroup), ratio_text(line.ratio));
  if (line.spread) row += fmt::format("  ( +- {:5.2f}% )", *line.spread);
  if (line.count.coverage() < 1) row += fmt::format("  ({:.2f}%)", line.count.coverage() * 100);
  row.erase(row.find_last_not_of(' ') + 1);
  return row;
}

class TextStatWriter : public counting::StatWriter {
 public:
  TextStatWriter(Output& output, std::string subject) : output_(output), subject_(std::move(subject)) {}

  void write_task(const counting::TaskCount& task, const counting::CounterLine& line) override {
    // Room for the longest name and id, since the rows to come are not known.
    TextColumns columns{.label = 24};
    columns.widen_for(line);
    output_.print("{:<6} {} {}", occasion_name(task), exact_seconds(task.time), text_row(line, columns));
    if (task.cpu >= 0) output_.print("  on CPU{}", task.cpu);
    output_.write(task.includes_descendants ? "  (with descendants that have no row)\n" : "\n");
  }

  void write_table(const counting::CounterTable& table, std::span<const std::string>) override {
    TextColumns columns;
    for (const counting::CounterLine& line : table.lines) {
      columns.widen_for(line);
    }
    if (table.interval) return write_interval(table, columns);

    output_.print("\n Performance counter stats for '{}'{}:\n\n", printable(subject_),
                  table.runs > 1 ? fmt::format(" ({} runs)", table.runs) : "");
    for (const counting::CounterLine& line : table.lines) {
      output_.print("{}\n", text_row(line, columns));
    }
    if (!table.lines.empty() && !table.metrics.empty()) output_.put('\n');
    for (const std::string& row :
         table.lines.empty() ? metric_grid(table.metrics) : metric_rows(table.metrics, columns.label)) {
      output_.print("{}\n", row);
    }
    write_times(table);
  }

 private:
  void write_interval(const counting::CounterTable& table, const TextColumns& columns) {
    constexpr size_t intervals_per_header = 25;
    const bool has_header = intervals_++ % intervals_per_header == 0;
    const std::string time = exact_seconds(table.elapsed);
    if (table.lines.empty()) {
      const std::vector<std::string> rows = metric_grid(table.metrics);
      for (size_t index = 0; index < rows.size(); ++index) {
        if (index == 0 && has_header) output_.print("#{:>15} {}\n", "time", rows[index]);
        if (index > 0) output_.print("{:>16} {}\n", time, rows[index]);
      }
      return;
    }
    if (has_header) {
      output_.print("#{:>15} {}{:>18} {} events\n", "time", padded("", columns.label), "counts",
                    padded("unit", columns.unit));
    }
    for (const counting::CounterLine& line : table.lines) {
      output_.print("{:>16} {}\n", time, text_row(line, columns));
    }
    for (const std::string& row : metric_rows(table.metrics, columns.label)) {
      output_.print("{:>16} {}\n", time, row);
    }
  }

  void write_times(const counting::CounterTable& table) {
    if (table.elapsed_spread) {
      const double seconds = static_cast<double>(table.elapsed) / 1e9;
      output_.print("\n{:18.6f} +- {:.6f} seconds time elapsed  ( +- {:5.2f}% )\n", seconds,
                    seconds * *table.elapsed_spread / 100, *table.elapsed_spread);
    } else {
      output_.print("\n{:>18} seconds time elapsed\n", exact_seconds(table.elapsed));
    }
    if (table.user_time && table.system_time) {
      output_.print("\n{:>18} seconds user\n{:>18} seconds sys\n", exact_seconds(*table.user_time),
                    exact_seconds(*table.system_time));
    }
    output_.put('\n');
  }

  Output& output_;
  std::string subject_;
  size_t intervals_ = 0;
};

}  // namespace

std::unique_ptr<counting::StatWriter> text_stat_writer(Output& output, std::string subject) {
  return std::make_unique<TextStatWriter>(output, std::move(subject));
}

}  // namespace scorch::counters
