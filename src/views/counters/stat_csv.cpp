#include <fmt/format.h>

#include "base/csv.h"
#include "base/text.h"
#include "views/counters/perf_layout.h"
#include "views/counters/stat_writers.h"

namespace scorch::counters {
namespace {

std::string id_or_blank(int id) {
  return id < 0 ? "" : fmt::to_string(id);
}

std::string metric_field(const counting::MetricLine& line) {
  return line.value ? fmt::format("{:.6g}", *line.value) : "";
}

class CsvStatWriter : public counting::StatWriter {
 public:
  explicit CsvStatWriter(Output& output) : output_(output) {}

  void write_task(const counting::TaskCount& task, const counting::CounterLine& line) override {
    write_row(occasion_name(task), task.time, line);
  }

  void write_table(const counting::CounterTable& table, std::span<const std::string>) override {
    const std::string_view occasion = table.interval ? "interval" : "total";
    for (const counting::CounterLine& line : table.lines) {
      write_row(occasion, table.elapsed, line);
    }
    for (const counting::MetricLine& line : table.metrics) {
      write_start("metric", table.elapsed, line.scope);
      output_.print("{},{},{},{},,,,,,{}\n", csv_field(metric_name(line)), line.value.has_value(), metric_field(line),
                    csv_field(line.unit), csv_field(line.note));
    }
  }

 private:
  void write_start(std::string_view occasion, Nanoseconds time, const counting::Scope& scope) {
    if (!std::exchange(has_header_, true)) {
      output_.write("at,time,cgroup,cpu,comm,pid,tid,event,supported,value,unit,raw,enabled,running,spread,");
      output_.write("metric,metric_unit\n");
    }
    const bool is_group_of_cpus = scope.socket >= 0 || scope.node >= 0;
    output_.print("{},{},{},{},{},{},{},", occasion, time, csv_field(scope.cgroup),
                  is_group_of_cpus ? scope_label(scope) : id_or_blank(scope.cpu), csv_field(scope.comm),
                  id_or_blank(scope.pid), id_or_blank(scope.tid));
  }

  void write_row(std::string_view occasion, Nanoseconds time, const counting::CounterLine& line) {
    write_start(occasion, time, line.scope);
    const int decimals = line.is_fractional ? 9 : line.spread ? 2 : 0;
    output_.print("{},{},{},{},{},{},{},{},", csv_field(line.event), line.supported,
                  line.value ? fmt::format("{:.{}f}", *line.value, decimals) : "", csv_field(line.unit),
                  line.value ? fmt::to_string(line.count.raw) : "", line.count.enabled, line.count.running,
                  line.spread ? fmt::format("{:.2f}", *line.spread) : "");
    if (!line.ratio) return output_.write(",\n");
    output_.print("{:.6f},{}{}\n", line.ratio->value, line.ratio->is_percent ? "% " : "", line.ratio->unit);
  }

  Output& output_;
  bool has_header_ = false;
};

class SeparatedStatWriter : public counting::StatWriter {
 public:
  SeparatedStatWriter(Output& output, std::string separator) : output_(output), separator_(std::move(separator)) {}

  void write_task(const counting::TaskCount& task, const counting::CounterLine& line) override {
    write_row({std::string(occasion_name(task)), exact_seconds(task.time)}, line, false);
  }

  void write_table(const counting::CounterTable& table, std::span<const std::string>) override {
    std::vector<std::string> start;
    if (table.interval) start.push_back(fmt::format("{:>16}", exact_seconds(table.elapsed)));
    for (const counting::CounterLine& line : table.lines) {
      write_row(start, line, table.runs > 1);
    }
    for (const counting::MetricLine& line : table.metrics) {
      std::vector<std::string> fields = with_scope(start, line.scope, line.cpu_count);
      // The fields of a count stay empty, as in perf.
      fields.resize(fields.size() + 3);
      if (!line.scope.cgroup.empty()) fields.push_back(without_separator(printable(line.scope.cgroup)));
      fields.resize(fields.size() + (table.runs > 1 ? 2 : 1));
      fields.insert(fields.end(), {fmt::format("{:.2f}", 100 * line.coverage), metric_field(line),
                                   printable(metric_unit_and_name(line))});
      if (!line.note.empty()) fields.push_back(without_separator(printable(line.note)));
      output_.print("{}\n", fmt::join(fields, separator_));
    }
  }

 private:
  /// perf's fields have no quotes, so a name that a process chose must not hold the separator.
  std::string without_separator(std::string name) const {
    const char stand_in = separator_.find('_') == std::string::npos ? '_' : '?';
    for (size_t at = name.find(separator_); at != std::string::npos; at = name.find(separator_, at + 1)) {
      name.replace(at, separator_.size(), 1, stand_in);
    }
    if (trimmed(name).find_first_of("=+-@\"") == 0) name.insert(0, 1, '\'');
    return name;
  }

  std::vector<std::string> with_scope(std::vector<std::string> fields, const counting::Scope& scope,
                                      size_t cpu_count) const {
    if (const std::string label = scope_label(scope); !label.empty()) fields.push_back(without_separator(label));
    if (cpu_count > 0) fields.push_back(fmt::to_string(cpu_count));
    return fields;
  }

  void write_row(std::vector<std::string> start, const counting::CounterLine& line, bool repeated) {
    std::vector<std::string> fields = with_scope(std::move(start), line.scope, line.cpu_count);
    fields.insert(fields.end(), {shown_value(line, false), shown_unit(line), printable(line.event)});
    if (!line.scope.cgroup.empty()) fields.push_back(without_separator(printable(line.scope.cgroup)));
    if (repeated) fields.push_back(fmt::format("{:.2f}%", line.spread.value_or(0)));
    fields.push_back(fmt::to_string(line.count.running));
    fields.push_back(fmt::format("{:.2f}", line.count.coverage() * 100));
    fields.push_back(line.ratio ? fmt::format("{:.{}f}", line.ratio->value, line.ratio->decimals) : "");
    fields.push_back(line.ratio ? line.ratio->unit : "");
    output_.print("{}\n", fmt::join(fields, separator_));
  }

  Output& output_;
  std::string separator_;
};

}  // namespace

std::unique_ptr<counting::StatWriter> csv_stat_writer(Output& output) {
  return std::make_unique<CsvStatWriter>(output);
}

std::unique_ptr<counting::StatWriter> separated_stat_writer(Output& output, std::string separator) {
  return std::make_unique<SeparatedStatWriter>(output, std::move(separator));
}

}  // namespace scorch::counters
