#include "views/annotate/listing.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/text.h"
#include "model/analysis/selection.h"
#include "views/annotate/source_text.h"

namespace scorch::annotate {
namespace {

/// Rows that stay in view on each side of a hot one, and the fewest that are worth a fold.
constexpr size_t fold_margin = 4;
constexpr size_t smallest_fold = 4;
constexpr size_t deepest_indent = 6;
constexpr size_t widest_function_name = 32;

std::string_view amount_heading(const Annotation& annotation) {
  return annotation.unit == profile::Unit::bytes ? "   Bytes" : "Samples";
}

std::string memory_figures(const MemoryUse& use) {
  if (use.accesses == 0) return std::string(25, ' ');
  const uint64_t timed = use.timed_accesses;
  const std::string latency = timed > 0 ? std::to_string((use.latency_cycles + timed / 2) / timed) : "";
  return fmt::format(" {:>8} {:>7} {:>7}", use.accesses, use.misses, latency);
}

/// A cell for each metric of the overview. `text_of` gives its printable text.
template <class TextOf>
std::string metric_cells(const Annotation& annotation, const TextOf& text_of) {
  std::string cells;
  for (const analysis::MetricColumn* column : annotation.metrics.overview()) {
    cells += fmt::format(" {:>{}}", text_of(*column), column->width());
  }
  return cells;
}

/// Like a line's weight, this includes what was inlined there.
MemoryUse memory_use_of(const Annotation& annotation, LineId line) {
  MemoryUse sum;
  if (!annotation.has_memory_use) return sum;
  for (const Instruction& instruction : annotation.instructions) {
    const MemoryUse& use = instruction.memory;
    if (use.accesses == 0 || std::ranges::find(instruction.lines, line) == instruction.lines.end()) continue;
    sum += use;
  }
  return sum;
}

/// Which of `wanted` and of the rows around them are in view.
std::vector<bool> rows_in_view(const std::vector<bool>& wanted, const View& view) {
  std::vector<bool> shown(wanted.size(), !view.fold);
  const auto show = [&](size_t first, size_t end) {
    for (size_t index = first; index < std::min(end, shown.size()); ++index) {
      shown[index] = true;
    }
  };
  for (size_t index = 0; index < wanted.size(); ++index) {
    if (wanted[index]) show(index - std::min(index, fold_margin), index + fold_margin + 1);
  }
  for (size_t first = 0, end = 0; first < shown.size(); first = end + 1) {
    for (end = first; end < shown.size() && !shown[end];) {
      ++end;
    }
    const auto opened = view.unfolded.lower_bound(first);
    if (end - first < smallest_fold || (opened != view.unfolded.end() && *opened < end)) show(first, end);
  }
  return shown;
}

/// The lines of one function in one file.
struct SourceSection {
  const SourceLine* any_line = nullptr;
  std::map<uint32_t, LineId> lines;
  Weight weight;
};

class Lister {
 public:
  Lister(const Annotation& annotation, const View& view) : annotation_(annotation), view_(view) {}

  std::vector<Row> list_instructions(bool with_source) && {
    const std::vector<Instruction>& instructions = annotation_.instructions;
    const bool several = std::ranges::count(instructions, true, &Instruction::starts_body) > 1;
    std::vector<bool> wanted(instructions.size());
    for (size_t index = 0; index < wanted.size(); ++index) {
      const Instruction& instruction = instructions[index];
      wanted[index] = is_hot(instruction.weight);
      if (!with_source || instruction.weight == Weight()) continue;
      for (auto line = instruction.lines.begin(); line != instruction.lines.end(); ++line) {
        weight_by_path_[{line, instruction.lines.end()}] += instruction.weight;
      }
    }
    const std::vector<bool> shown = rows_in_view(with_something_wanted(wanted, instructions), view_);
    for (size_t index = 0; index < shown.size(); ++index) {
      const Instruction& instruction = instructions[index];
      if (several && instruction.starts_body) {
        add_heading(fmt::format("{} at {:#x}", printable(annotation_.symbol), raw(instruction.address)), index);
      }
      if (!shown[index]) {
        fold(index, instruction.weight, "instruction");
        continue;
      }
      if (with_source) add_context(index, index > 0 && shown[index - 1] && !instruction.starts_body);
      add_instruction(index);
    }
    return std::move(rows_);
  }

  std::vector<Row> list_source() && {
    std::vector<bool> wanted;
    const std::vector<std::optional<size_t>> hottest = hottest_instructions();
    for (const SourceSection& section : source_sections()) {
      const size_t heading = rows_.size();
      add_section(section, hottest);
      wanted.resize(rows_.size());
      for (size_t index = heading; index < rows_.size(); ++index) {
        if (rows_[index].is_hot) wanted[index] = wanted[heading] = true;
      }
    }
    const std::vector<bool> shown = rows_in_view(with_something_wanted(wanted, rows_), view_);
    for (Row& row : std::exchange(rows_, {})) {
      // Lines of different functions hold the same samples, so a fold has no sum.
      if (shown[row.position]) {
        rows_.push_back(std::move(row));
      } else {
        fold(row.position, {}, "line");
      }
    }
    add_samples_without_line(shown.size());
    return std::move(rows_);
  }

 private:
  double share_of(const Weight& weight) const { return analysis::share(weight, annotation_.weight); }
  std::string amount_of(const Weight& weight) const {
    return annotation_.unit == profile::Unit::bytes ? human_size(weight.period) : std::to_string(weight.samples);
  }
  bool is_hot(const Weight& weight) const {
    return weight != Weight() && 100 * share_of(weight) >= view_.threshold_percent;
  }

  /// However high the threshold, the hottest stays in view.
  template <class Item>
  static std::vector<bool> with_something_wanted(std::vector<bool> wanted, const std::vector<Item>& items) {
    const auto hottest = std::ranges::min_element(items, analysis::heavier, &Item::weight);
    if (hottest != items.end()) wanted[static_cast<size_t>(hottest - items.begin())] = true;
    return wanted;
  }

  void set_weight(Row& row, const Weight& weight, const MemoryUse& memory = {},
                  std::span<const Weight> metric_weights = {}) const {
    const std::string percent = weight == Weight() ? "" : fmt::format("{:.2f}", 100 * share_of(weight));
    const bool of_line = row.kind == Row::Kind::source;
    const bool counts =
        weight != Weight() && (!of_line || possible_layout(annotation_, view_.layout) == Layout::source);
    row.weight = weight;
    row.is_hot = row.kind != Row::Kind::fold && is_hot(weight);
    row.figures_tone = heat_of(share_of(weight));
    row.figures = fmt::format("{:>6} {:>6} {:>{}}", of_line ? percent : "", of_line ? "" : percent,
                              counts ? amount_of(weight) : "", amount_heading(annotation_).size());
    if (annotation_.has_memory_use) row.figures += memory_figures(memory);
    row.figures += metric_cells(annotation_, [&](const analysis::MetricColumn& column) {
      return column.value(metric_weights) ? column.text(metric_weights) : "";
    });
  }

  Row& add(Row row, const Weight& weight = {}, const MemoryUse& memory = {},
           std::span<const Weight> metric_weights = {}) {
    set_weight(row, weight, memory, metric_weights);
    return rows_.emplace_back(std::move(row));
  }

  void add_heading(std::string text, size_t position) {
    add({.kind = Row::Kind::heading, .text = std::move(text), .position = position, .text_tone = Tone::strong});
  }

  void fold(size_t position, Weight weight, std::string_view noun) {
    if (rows_.empty() || rows_.back().kind != Row::Kind::fold) {
      add({.kind = Row::Kind::fold, .position = position, .text_tone = Tone::faint});
    }
    Row& row = rows_.back();
    const size_t count = position + 1 - row.position;
    set_weight(row, weight += row.weight);
    row.text = fmt::format("... {} cold {}{}", count, noun, count == 1 ? "" : "s");
  }

  void add_instruction(size_t index) {
    const Instruction& instruction = annotation_.instructions[index];
    const std::string place =
        instruction.place.empty() ? fmt::format("{:x}", raw(instruction.address)) : printable(instruction.place);
    const std::string text =
        fmt::format("  {} {}:  {}", instruction.is_jump_target ? '>' : ' ', place, printable(instruction.text));
    Row& row = add({.kind = Row::Kind::instruction, .text = text, .position = index, .instruction = index},
                   instruction.weight, instruction.memory, instruction.metric_weights);
    row.text_tone = row.is_hot ? row.figures_tone : Tone::plain;
  }

  /// The lines that an instruction came from, outermost first, less those that the one above it shares.
  void add_context(size_t index, bool follows_on) {
    const std::vector<LineId>& lines = annotation_.instructions[index].lines;
    size_t depth = 0;
    if (follows_on) {
      const std::vector<LineId>& above = annotation_.instructions[index - 1].lines;
      if (above == lines) return;
      if (lines.empty()) {
        add({.kind = Row::Kind::source, .text = "(no line)", .position = index, .text_tone = Tone::faint});
        return;
      }
      const auto differing = std::mismatch(lines.rbegin(), lines.rend() - 1, above.rbegin(), above.rend()).first;
      depth = static_cast<size_t>(differing - lines.rbegin());
    }
    for (; depth < lines.size(); ++depth) {
      const std::vector<LineId> path(lines.end() - 1 - static_cast<ptrdiff_t>(depth), lines.end());
      const SourceLine& line = annotation_.lines[path.front()];
      std::string text = std::string(std::min(depth, deepest_indent), ' ') + label_of(annotation_, line);
      if (depth > 0) text += fmt::format(" [{}]", shortened(printable(line.inlined_function), widest_function_name));
      if (const std::string* code = annotation_.files[line.file].text_of(line.number)) {
        text += fmt::format("  {}", trimmed(*code));
      }
      add({.kind = Row::Kind::source, .text = text, .position = index, .instruction = index, .text_tone = Tone::strong},
          weight_by_path_[path]);
    }
  }

  /// The function's own lines come first, and then inlined functions by weight.
  std::vector<SourceSection> source_sections() const {
    std::map<std::pair<std::string_view, FileId>, SourceSection> by_function;
    for (const LineId id : annotation_.lines.ids()) {
      const SourceLine& line = annotation_.lines[id];
      SourceSection& section = by_function[{line.inlined_function, line.file}];
      section.any_line = &line;
      section.lines[line.number] = id;
      section.weight += line.weight;
    }
    std::vector<SourceSection> sections;
    sections.reserve(by_function.size());
    for (auto& [function, section] : by_function) {
      sections.push_back(std::move(section));
    }
    std::ranges::stable_sort(sections, [](const SourceSection& left, const SourceSection& right) {
      const bool is_own = left.any_line->inlined_function.empty();
      return is_own != right.any_line->inlined_function.empty() ? is_own : analysis::heavier(left.weight, right.weight);
    });
    return sections;
  }

  /// For each line.
  std::vector<std::optional<size_t>> hottest_instructions() const {
    std::vector<std::optional<size_t>> hottest(annotation_.lines.size());
    for (size_t index = 0; const Instruction& instruction : annotation_.instructions) {
      for (const LineId id : instruction.lines) {
        std::optional<size_t>& best = hottest[raw(id)];
        if (!best || analysis::heavier(instruction.weight, annotation_.instructions[*best].weight)) best = index;
      }
      ++index;
    }
    return hottest;
  }

  void add_section(const SourceSection& section, const std::vector<std::optional<size_t>>& hottest) {
    const SourceFile& file = annotation_.files[section.any_line->file];
    const std::string& inlined = section.any_line->inlined_function;
    add_heading(printable(inlined.empty() ? file.path : fmt::format("{}, inlined from {}", inlined, file.path)),
                rows_.size());

    std::set<uint32_t> numbers;
    for (const auto& [number, id] : section.lines) {
      numbers.insert(number);
    }
    if (const auto first = numbers.upper_bound(0); first != numbers.end()) {
      const uint64_t last = uint64_t{*numbers.rbegin()} + source_margin;
      uint32_t number = std::max(*first, source_margin + 1) - source_margin;
      for (; number <= last && file.text_of(number) != nullptr; ++number) {
        numbers.insert(number);
      }
    }
    for (const uint32_t number : numbers) {
      const std::string* code = file.text_of(number);
      Row row{.kind = Row::Kind::source, .position = rows_.size()};
      row.text = number == 0 ? "(no line)" : fmt::format("{:>5}  {}", number, code != nullptr ? *code : "");
      const auto line = section.lines.find(number);
      Weight weight;
      MemoryUse memory;
      std::span<const Weight> metric_weights;
      if (line != section.lines.end()) {
        row.instruction = hottest[raw(line->second)];
        weight = annotation_.lines[line->second].weight;
        metric_weights = annotation_.lines[line->second].metric_weights;
        if (weight != Weight()) memory = memory_use_of(annotation_, line->second);
      }
      Row& added = add(std::move(row), weight, memory, metric_weights);
      added.text_tone = added.is_hot ? added.figures_tone : Tone::plain;
    }
  }

  void add_samples_without_line(size_t position) {
    Weight weight;
    for (const Instruction& instruction : annotation_.instructions) {
      if (instruction.lines.empty()) weight += instruction.weight;
    }
    if (weight != Weight()) add({.kind = Row::Kind::source, .text = "(no line)", .position = position}, weight);
  }

  const Annotation& annotation_;
  const View& view_;
  std::vector<Row> rows_;
  /// By a line and the calls through which it was inlined, so that no line outweighs the one that it stands under.
  std::map<std::vector<LineId>, Weight> weight_by_path_;
};

}  // namespace

Layout possible_layout(const Annotation& annotation, Layout wanted) {
  if (annotation.lines.empty()) return Layout::assembly;
  return wanted == Layout::mixed && !annotation.has_code ? Layout::source : wanted;
}

std::vector<Row> lay_out(const Annotation& annotation, const View& view) {
  const Layout layout = possible_layout(annotation, view.layout);
  if (layout == Layout::source) return Lister(annotation, view).list_source();
  return Lister(annotation, view).list_instructions(layout == Layout::mixed);
}

std::string label_of(const Annotation& annotation, const SourceLine& line) {
  const std::string file = printable(base_name(annotation.files[line.file].path));
  return line.number == 0 ? file + ":?" : fmt::format("{}:{}", file, line.number);
}

std::string title_of(const Annotation& annotation) {
  return printable(fmt::format("{} in {}: {} sample{} of {}, {:.2f}% of all", annotation.symbol, annotation.dso,
                               with_separators(annotation.weight.samples), annotation.weight.samples == 1 ? "" : "s",
                               annotation.event, 100 * analysis::share(annotation.weight, annotation.whole)));
}

std::string column_titles(const Annotation& annotation) {
  return fmt::format(
      " Line% Instr% {}{}{}", amount_heading(annotation), annotation.has_memory_use ? " Accesses  Misses Latency" : "",
      metric_cells(annotation, [](const analysis::MetricColumn& column) { return printable(column.heading()); }));
}

}  // namespace scorch::annotate
