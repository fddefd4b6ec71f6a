#include <cmath>

#include "base/json_writer.h"
#include "views/counters/perf_layout.h"
#include "views/counters/stat_writers.h"

namespace scorch::counters {
namespace {

class JsonStatWriter : public counting::StatWriter {
 public:
  explicit JsonStatWriter(Output& output) : json_(output) {}

  // The document begins with its tasks, so that none need be kept.
  void write_task(const counting::TaskCount& task, const counting::CounterLine& line) override {
    if (!std::exchange(has_tasks_, true)) json_.begin_object().key("tasks").begin_array();
    json_.begin_object().field("at", occasion_name(task)).field("time", task.time).field("event", line.event);
    write_scope(line.scope);
    write_value(line);
    if (task.kind == counting::TaskCount::Kind::process) {
      write_count(line.count);
      json_.field("includes_descendants", task.includes_descendants);
    }
    json_.end_object();
  }

  void write_table(const counting::CounterTable& table, std::span<const std::string> warnings) override {
    if (std::exchange(has_tasks_, false)) {
      json_.end_array();
    } else {
      json_.begin_object();
    }
    json_.field("elapsed", table.elapsed);
    if (table.interval) json_.field("interval", *table.interval);
    if (table.user_time) json_.field("user", *table.user_time);
    if (table.system_time) json_.field("system", *table.system_time);
    if (table.elapsed_spread) json_.field("runs", table.runs).field("elapsed_spread", *table.elapsed_spread);

    json_.key("counters").begin_array();
    for (const counting::CounterLine& line : table.lines) {
      write_counter(line);
    }
    if (!table.metrics.empty()) json_.end_array().key("metrics").begin_array();
    for (const counting::MetricLine& line : table.metrics) {
      write_metric(line);
    }
    json_.end_array().key("warnings").begin_array();
    for (const std::string& warning : warnings) {
      json_.value(warning);
    }
    json_.end_array().end_object().end_line();
  }

 private:
  void write_counter(const counting::CounterLine& line) {
    json_.begin_object().field("event", line.event);
    write_scope(line.scope);
    if (line.cpu_count > 0) json_.field("cpus", line.cpu_count);
    if (!line.core_pmu.empty()) json_.field("pmu", line.core_pmu);
    json_.field("supported", line.supported);
    write_value(line);
    write_count(line.count);
    if (line.spread) json_.field("spread", *line.spread);
    if (line.ratio) {
      json_.key("metric").begin_object().field("value", line.ratio->value);
      json_.field("unit", (line.ratio->is_percent ? "% " : "") + line.ratio->unit).end_object();
    }
    json_.end_object();
  }

  void write_metric(const counting::MetricLine& line) {
    json_.begin_object().field("name", line.name);
    write_scope(line.scope);
    if (!line.core_pmu.empty()) json_.field("pmu", line.core_pmu);
    json_.key("value");
    line.value ? json_.value(*line.value) : json_.null();
    if (!line.unit.empty()) json_.field("unit", line.unit);
    if (!line.note.empty()) json_.field("note", line.note);
    if (!line.verdict.empty()) json_.field("verdict", line.verdict);
    json_.end_object();
  }

  void write_scope(const counting::Scope& scope) {
    if (!scope.cgroup.empty()) json_.field("cgroup", scope.cgroup);
    if (scope.cpu >= 0) json_.field("cpu", scope.cpu);
    if (scope.node >= 0) json_.field("node", scope.node);
    if (scope.socket >= 0) json_.field("socket", scope.socket);
    if (scope.die >= 0) json_.field("die", scope.die);
    if (scope.core >= 0) json_.field("core", scope.core);
    if (scope.pid >= 0) json_.field("comm", scope.comm).field("pid", scope.pid);
    if (scope.tid >= 0) json_.field("tid", scope.tid);
  }

  void write_value(const counting::CounterLine& line) {
    json_.key("value");
    if (!line.value) {
      json_.null();
    } else if (!line.is_fractional && (line.is_clock() || *line.value == std::floor(*line.value))) {
      json_.value(static_cast<uint64_t>(*line.value));
    } else {
      json_.value(static_cast<double>(*line.value));
    }
    if (!line.unit.empty()) json_.field("unit", line.unit);
  }

  void write_count(const counting::Count& count) {
    json_.key("raw");
    if (!count.scaled()) {
      json_.null();
    } else {
      json_.value(count.raw);
    }
    json_.field("enabled", count.enabled).field("running", count.running);
  }

  JsonWriter json_;
  bool has_tasks_ = false;
};

}  // namespace

std::unique_ptr<counting::StatWriter> json_stat_writer(Output& output) {
  return std::make_unique<JsonStatWriter>(output);
}

}  // namespace scorch::counters
