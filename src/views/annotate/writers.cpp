#include "views/annotate/writers.h"

#include <algorithm>

#include "base/json_writer.h"
#include "base/text.h"
#include "model/analysis/selection.h"

namespace scorch::annotate {
namespace {

constexpr size_t lines_in_summary = 5;

/// The function's own lines, so that the shares add up.
void write_hottest_lines(Output& output, const Annotation& annotation, const TextStyle& style) {
  std::vector<const SourceLine*> lines;
  for (const SourceLine& line : annotation.lines) {
    if (line.inlined_function.empty() && line.weight != Weight()) lines.push_back(&line);
  }
  if (lines.empty()) return;
  std::ranges::stable_sort(lines, analysis::heavier, &SourceLine::weight);
  lines.resize(std::min(lines.size(), lines_in_summary));

  style.write(output, Tone::faint, "\nHottest lines");
  output.put('\n');
  for (const SourceLine* line : lines) {
    const double share = analysis::share(line->weight, annotation.weight);
    style.write(output, heat_of(share), fmt::format("{:6.2f}", 100 * share));
    output.print("  {}", label_of(annotation, *line));
    if (const std::string* text = annotation.files[line->file].text_of(line->number))
      output.print("  {}", trimmed(*text));
    output.put('\n');
  }
}

void write_place(JsonWriter& json, const Annotation& annotation, const SourceLine* line) {
  if (line == nullptr) {
    json.key("file").null().key("line").null();
    return;
  }
  json.field("file", annotation.files[line->file].path).key("line");
  line->number > 0 ? json.value(line->number) : json.null();
}

void write_line(JsonWriter& json, const Annotation& annotation, const SourceLine& line) {
  json.field("symbol", line.inlined_function.empty() ? annotation.plain_symbol : line.inlined_function);
  write_place(json, annotation, &line);
}

void write_memory_use(JsonWriter& json, const MemoryUse& use) {
  json.field("accesses", use.accesses).field("misses", use.misses).key("mean_latency");
  if (use.timed_accesses == 0) {
    json.null();
  } else {
    json.value(static_cast<double>(use.latency_cycles) / static_cast<double>(use.timed_accesses));
  }
}

void write_metrics(JsonWriter& json, const Annotation& annotation, std::span<const Weight> weights) {
  if (annotation.metrics.empty()) return;
  json.key("metrics").begin_object();
  for (const analysis::MetricColumn& column : annotation.metrics.all()) {
    const std::optional<double> value = column.value(weights);
    json.key(column.metric().full_name());
    value ? json.value(*value) : json.null();
  }
  json.end_object();
}

void write_instruction(JsonWriter& json, const Annotation& annotation, const Instruction& instruction) {
  json.begin_object().key("address").address(raw(instruction.address)).field("text", instruction.text);
  write_place(json, annotation, instruction.lines.empty() ? nullptr : &annotation.lines[instruction.lines.front()]);
  json.field("samples", instruction.weight.samples).field("period", instruction.weight.period);
  if (instruction.target) json.key("target").address(raw(*instruction.target));
  if (!instruction.target_name.empty()) json.field("target_symbol", instruction.target_name);
  if (instruction.lines.size() > 1) {
    json.key("frames").begin_array();
    for (const LineId id : instruction.lines) {
      write_line(json.begin_object(), annotation, annotation.lines[id]);
      json.end_object();
    }
    json.end_array();
  }
  if (annotation.has_memory_use) write_memory_use(json, instruction.memory);
  write_metrics(json, annotation, instruction.metric_weights);
  json.end_object();
}

}  // namespace

void write_text(Output& output, const Annotation& annotation, const View& view, const TextStyle& style) {
  style.write(output, Tone::strong, title_of(annotation));
  output.put('\n');
  for (const Note& note : annotation.notes) {
    style.write(output, note.is_warning ? Tone::warning : Tone::faint,
                (note.is_warning ? "warning: " : "note: ") + printable(note.text));
    output.put('\n');
  }
  if (possible_layout(annotation, view.layout) != Layout::source) write_hottest_lines(output, annotation, style);

  output.put('\n');
  style.write(output, Tone::faint, column_titles(annotation));
  output.put('\n');
  for (const Row& row : lay_out(annotation, view)) {
    style.write(output, row.figures_tone, row.figures);
    output.write("  ");
    style.write(output, row.text_tone, std::string_view(row.text).substr(0, row.text.find_last_not_of(' ') + 1));
    output.put('\n');
  }
}

void write_json(Output& output, const Annotation& annotation) {
  JsonWriter json(output);
  json.begin_object().field("symbol", annotation.plain_symbol);
  if (annotation.symbol != annotation.plain_symbol) json.field("distinct_symbol", annotation.symbol);
  json.field("dso", annotation.dso).field("event", annotation.event);
  json.field("samples", annotation.weight.samples).field("period", annotation.weight.period);
  write_metrics(json, annotation, annotation.metric_weights);
  json.key("instructions").begin_array();
  for (const Instruction& instruction : annotation.instructions) {
    write_instruction(json, annotation, instruction);
  }
  json.end_array().key("lines").begin_array();
  for (const SourceLine& line : annotation.lines) {
    write_line(json.begin_object(), annotation, line);
    json.field("inlined", !line.inlined_function.empty());
    json.field("samples", line.weight.samples).field("period", line.weight.period);
    write_metrics(json, annotation, line.metric_weights);
    json.end_object();
  }
  json.end_array().key("warnings").begin_array();
  for (const Note& note : annotation.notes) {
    json.value(note.text);
  }
  json.end_array().end_object().end_line();
}

}  // namespace scorch::annotate
