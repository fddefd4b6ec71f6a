#include "views/report/summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/quantities.h"
#include "base/shell_word.h"
#include "base/short_name.h"
#include "base/text.h"
#include "base/wrapping.h"
#include "model/analysis/hot_spots.h"
#include "views/report/function_label.h"
#include "views/table/text.h"

namespace scorch::report {
namespace {

using analysis::FunctionWeight;
using analysis::HotFunction;
using profile::Weight;

constexpr size_t most_lines = 23;
constexpr size_t most_functions = 8;
constexpr size_t most_path_lines = 3;
constexpr size_t width_in_a_pipe = 118;
constexpr size_t least_width = 40;

struct ThreadGroup {
  std::string_view name;
  Weight weight;
  size_t count = 0;
  Weight busiest;
};

/// By name, heaviest first.
std::vector<ThreadGroup> group_threads(const profile::Profile& profile, EventId event) {
  IdVector<profile::ThreadId, Weight> weights;
  weights.resize(profile.threads.size());
  for (const profile::Entry& entry : profile.entries) {
    if (entry.event == event) weights[entry.thread] += entry.weight;
  }
  std::vector<ThreadGroup> groups;
  // Threads are sorted by name.
  for (const profile::ThreadId id : weights.ids()) {
    if (weights[id] == Weight{}) continue;
    if (groups.empty() || groups.back().name != profile.threads[id].comm) groups.push_back({profile.threads[id].comm});
    ThreadGroup& group = groups.back();
    group.weight += weights[id];
    ++group.count;
    if (analysis::heavier(weights[id], group.busiest)) group.busiest = weights[id];
  }
  std::ranges::stable_sort(groups, analysis::heavier, &ThreadGroup::weight);
  return groups;
}

class Summary {
 public:
  Summary(const profile::Profile& profile, const analysis::Breakdown& samples, const ReportView& view,
          const TextStyle& style)
      : profile_(profile),
        samples_(samples),
        id_(samples.options().selection.event),
        event_(profile.events[id_]),
        view_(view),
        style_(style),
        whole_(view.whole(event_)),
        owners_(samples.owners()) {
    style_.width = std::max(style.width == 0 ? width_in_a_pipe : style.width, least_width);
    if (!view.folds) std::ranges::replace(owners_, analysis::Owner::library, analysis::Owner::user);
  }

  void write(Output& output, std::span<const analysis::Finding> findings) const {
    const std::vector<HotFunction> functions = analysis::hottest_functions(profile_, id_, owners_, most_functions);
    Comments opening{{Tone::strong, totals()}, {Tone::plain, threads()}, {}};
    Comments closing(1);
    add_path(closing);
    add_warnings(closing, findings);
    add_next_step(closing, functions.front());
    if (closing.size() > 1) closing.emplace_back();

    write_comments(output, opening);
    write_functions(output, functions, most_lines - opening.size() - closing.size() - 1);
    write_comments(output, closing);
  }

 private:
  using Comments = std::vector<std::pair<Tone, std::string>>;

  size_t text_width() const { return style_.width - 2; }
  double share(const Weight& weight) const { return analysis::share(weight, whole_); }
  /// Whether something is worth a mention goes by the samples that pass the filters.
  double part_of_shown(const Weight& weight) const { return analysis::share(weight, event_.total); }
  std::string percent(const Weight& weight) const { return fmt::format("{:.0f}%", 100 * share(weight)); }
  /// Which of the library's overloads or instances it was does not matter here.
  std::string name(profile::FunctionId id) const {
    const profile::Function& function = profile_.functions[id];
    if (owners_[id] != analysis::Owner::library || !function.named)
      return function_label(profile_, id, view_.folds, style_);
    return short_name(printable(function.symbol), style_.unicode ? "…" : "...");
  }

  void write_comments(Output& output, const Comments& comments) const {
    for (const auto& [tone, text] : comments) {
      style_.write(output, tone, text.empty() ? "#" : "# " + text);
      output.put('\n');
    }
  }

  std::string totals() const {
    std::map<CpuLevel, Weight, std::greater<>> levels;
    for (const profile::Entry& entry : profile_.entries) {
      if (entry.event == id_) levels[entry.level] += entry.weight;
    }
    std::vector<std::string> parts;
    parts.reserve(levels.size());
    for (const auto& [level, weight] : levels) {
      parts.push_back(fmt::format("{:.0f}% {}", 100 * part_of_shown(weight), analysis::level_name(level)));
    }
    if (event_.sampling && event_.sampling->excludes_kernel) parts.emplace_back("the kernel was not sampled");
    const bool is_time = event_.unit == profile::Unit::nanoseconds;
    return shortened(
        fmt::format("{}{} sample{} of {}{}: {}", is_time ? duration_text(event_.total.period) + " in " : "",
                    with_separators(event_.total.samples), event_.total.samples == 1 ? "" : "s", printable(event_.name),
                    whole_ == event_.total ? "" : fmt::format(", {} of all", percent(event_.total)),
                    fmt::join(parts, ", ")),
        text_width());
  }

  std::string threads() const {
    const std::vector<ThreadGroup> groups = group_threads(profile_, id_);
    constexpr size_t room_for_the_rest = 12;
    std::string text = "Threads:";
    for (size_t index = 0; index < groups.size(); ++index) {
      const ThreadGroup& group = groups[index];
      std::string part = fmt::format("{} {} {}", index > 0 ? "," : "", printable(group.name), percent(group.weight));
      if (group.count > 1) part += fmt::format(" (in {}, the busiest {})", group.count, percent(group.busiest));
      if (index > 0 &&
          (display_width(text + part) + room_for_the_rest > text_width() || part_of_shown(group.weight) < 0.005)) {
        return text + fmt::format(", {} more", groups.size() - index);
      }
      text += part;
    }
    return text;
  }

  /// The heaviest, and the next if it has a real part.
  std::string chief_callers(const HotFunction& function) const {
    const std::vector<FunctionWeight>& callers = function.callers;
    if (callers.empty()) return {};
    const auto part = [&](size_t index) { return analysis::share(callers[index].weight, function.weight); };
    if (part(0) >= 0.9) return name(callers[0].function);
    const std::string first = fmt::format("{} {}", name(callers[0].function), percent(callers[0].weight));
    if (callers.size() < 2 || part(1) < 0.2) return first + (callers.size() < 2 ? "" : ", others");
    return fmt::format("{}, {} {}", first, name(callers[1].function), percent(callers[1].weight));
  }

  void write_functions(Output& output, std::span<const HotFunction> functions, size_t most_rows) const {
    struct Row {
      Weight weight;
      std::array<std::string, 3> texts;
    };
    std::vector<Row> rows;
    for (const HotFunction& hot : functions) {
      if (!rows.empty() && part_of_shown(hot.weight) < 0.01) break;
      const bool in_kernel = profile_.modules[profile_.functions[hot.function].module].in_kernel();
      rows.push_back({hot.weight, {(in_kernel ? "[k] " : "") + name(hot.function), hot.line, chief_callers(hot)}});
      if (hot.library_calls.empty()) continue;
      const FunctionWeight& call = hot.library_calls.front();
      if (part_of_shown(call.weight) >= 0.05 && analysis::share(call.weight, hot.weight) >= 0.25) {
        rows.push_back({call.weight, {"  of that in " + name(call.function)}});
      }
    }
    table::Table table{.row_count = std::min(rows.size(), most_rows)};
    table.columns.push_back({.heading = "Share", .role = table::Role::share, .cell = [&](size_t row) {
                               return 100 * share(rows[row].weight);
                             }});
    constexpr std::array headings{"Function", "Hottest Line", "Called From"};
    for (size_t column = 0; column < headings.size(); ++column) {
      if (std::ranges::all_of(rows, [&](const Row& row) { return row.texts[column].empty(); })) continue;
      table.columns.push_back({.heading = headings[column],
                               .role = table::Role::key,
                               .cell = [&rows, column](size_t row) { return rows[row].texts[column]; },
                               .room = column == 0 ? 3U : 2U});
    }
    table::TextTable text(
        table, {.widest_padding = 56, .least_name_width = 8, .heading_tone = Tone::faint, .is_comment = true}, style_);
    text.write_heading(output);
    for (size_t row = 0; row < table.row_count; ++row) {
      text.write_row(output, row);
    }
  }

  /// A step has its share where that is news. A long path loses its outermost steps.
  void add_path(Comments& comments) const {
    if (!event_.has_stacks || !profile_.detail.stacks) return;
    const std::vector<FunctionWeight> path = analysis::hottest_path(profile_, samples_, owners_);
    std::vector<std::string> lines;
    for (size_t first = 0; first + 1 < path.size() && (first == 0 || lines.size() > most_path_lines); ++first) {
      lines = {first == 0 ? "Hottest path:" : "Hottest path: ..."};
      double said = 2;
      for (size_t index = first; index < path.size(); ++index) {
        std::string step = (index > 0 ? " > " : " ") + shortened(name(path[index].function), text_width() - 20);
        if (said - part_of_shown(path[index].weight) >= 0.03) {
          said = part_of_shown(path[index].weight);
          step += " " + percent(path[index].weight);
        }
        if (display_width(lines.back() + step) > text_width()) lines.emplace_back(" ");
        lines.back() += step;
      }
    }
    for (std::string& line : lines) {
      comments.emplace_back(Tone::plain, std::move(line));
    }
  }

  void add_warnings(Comments& comments, std::span<const analysis::Finding> findings) const {
    constexpr size_t most_shown = 2;
    for (const analysis::Finding& finding : findings.first(std::min(findings.size(), most_shown))) {
      const size_t room = findings.size() == 1 ? 4 : 3;
      std::string_view indent;
      for (const std::string& line : wrap_warning("Warning: " + printable(finding.text), text_width() - 2, room)) {
        comments.emplace_back(Tone::warning, std::string(std::exchange(indent, "  ")) + line);
      }
    }
    if (findings.size() > most_shown) {
      comments.emplace_back(Tone::warning, fmt::format("All {} warnings are at the end.", findings.size()));
    }
  }

  void add_next_step(Comments& comments, const HotFunction& hottest) const {
    const profile::Metadata& metadata = profile_.metadata;
    const Nanoseconds span = metadata.last_sample - metadata.first_sample;
    const bool is_whole_cpu_time = event_.kind == profile::EventKind::cpu_time && !view_.summary->is_partial &&
                                   event_.sampling && !event_.sampling->excludes_user &&
                                   profile_.health.lost_samples == 0;
    constexpr Nanoseconds least_judged_span = 500'000'000;
    if (is_whole_cpu_time && span >= least_judged_span && event_.total.period < span / 2) {
      comments.emplace_back(
          Tone::strong,
          fmt::format("Next: scorch record --wall, since these samples cover little of the {}", duration_text(span)));
      return;
    }
    if (!view_.summary->input_arguments) return;
    const std::string input = printable(*view_.summary->input_arguments);
    const std::string_view whole_name = profile_.functions[hottest.function].name;
    const std::string short_form = short_name(whole_name, "...");
    // A name that had to be escaped could not be pasted, and `annotate` shows no time in functions that were called.
    const bool can_annotate = printable(short_form) == short_form && !short_form.starts_with('[') &&
                              !short_form.starts_with('-') &&
                              analysis::share(hottest.in_own_code, hottest.weight) >= 0.03;
    comments.emplace_back(Tone::strong, can_annotate
                                            ? fmt::format("Next: scorch annotate{} {}", input, shell_word(short_form))
                                            : fmt::format("Next: scorch export{} -o flames.html", input));
  }

  const profile::Profile& profile_;
  const analysis::Breakdown& samples_;
  EventId id_;
  const profile::Event& event_;
  const ReportView& view_;
  TextStyle style_;
  Weight whole_;
  analysis::CodeOwners owners_;
};

}  // namespace

void write_summary(Output& output, const profile::Profile& profile, const analysis::Breakdown& samples,
                   const ReportView& view, std::span<const analysis::Finding> findings, const TextStyle& style) {
  Summary(profile, samples, view, style).write(output, findings);
}

}  // namespace scorch::report
