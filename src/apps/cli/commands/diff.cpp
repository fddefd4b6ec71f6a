#include "model/analysis/diff.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <utility>

#include "apps/cli/diff_inputs.h"
#include "apps/cli/messages.h"
#include "apps/cli/output_format.h"
#include "apps/cli/reading.h"
#include "apps/cli/text_destination.h"
#include "views/page/page.h"
#include "views/report/diff.h"

namespace scorch::cli {
namespace {

struct DiffChoices {
  /// For both sides.
  ReadingOptions reading;
  std::string before;
  std::string after;
  /// What --before and --after name.
  std::vector<std::string> runs_before;
  std::vector<std::string> runs_after;
  std::string sort = "symbol";
  analysis::DiffOptions compare;
  report::DiffView view;
  /// Negative if not given.
  double fail_above_percent = -1;
  std::string format;
  std::string output;
  bool stdio = false;
  bool pager = true;
};

/// The two operands are sides of one run each.
Result<> settle_diff_sides(DiffChoices& choices) {
  if (choices.runs_before.empty() && choices.runs_after.empty()) {
    if (choices.before.empty()) {
      choices.before = "perf.data.old";
      choices.after = "perf.data";
    }
    if (choices.after.empty()) return fail_usage("name two recordings, or none for perf.data.old and perf.data");
    choices.runs_before = {choices.before};
    choices.runs_after = {choices.after};
    return {};
  }
  if (!choices.before.empty()) {
    return fail_usage("unexpected argument '{}'. Put quotes around a pattern, as in --before 'main-*.data'",
                      choices.before);
  }
  for (std::vector<std::string>* side : {&choices.runs_before, &choices.runs_after}) {
    SCORCH_ASSIGN(*side, expand_diff_runs(*side, choices.reading));
    if (side->empty()) return fail_usage("give both --before and --after");
  }
  return {};
}

std::string diff_side_name(const std::vector<std::string>& runs) {
  return runs.size() == 1 ? runs[0] : fmt::format("{} and {} more", runs[0], runs.size() - 1);
}

Result<DiffChoices> settle_diff_choices(DiffChoices choices) {
  SCORCH_TRY(settle_diff_sides(choices));
  std::vector<std::string> inputs = choices.runs_before;
  inputs.insert(inputs.end(), choices.runs_after.begin(), choices.runs_after.end());
  if (std::ranges::count(inputs, "-") > 1) return fail_usage("only one recording can come from standard input");
  for (const std::string& input : inputs) {
    if (std::error_code ignored; std::filesystem::equivalent(input, choices.output, ignored)) {
      return fail_usage("-o names one of the recordings. Choose another file");
    }
  }
  if (choices.format.empty() && has_ending(choices.output, ".svg")) {
    return fail_usage("a diff has no still picture. For a flame graph, use -o diff.html");
  }
  choices.format = settle_format(choices.format, choices.output, {"html", "json", "csv"});
  if (choices.format == "html" && inputs.size() > 2) {
    return fail_usage("a flame graph compares one run with one. Name two recordings, or choose text, json or csv");
  }
  SCORCH_ASSIGN(choices.compare.keys, parse_sort_keys(choices.sort, inputs.front(), choices.reading));
  choices.view.before_name = diff_side_name(choices.runs_before);
  choices.view.after_name = diff_side_name(choices.runs_after);
  return choices;
}

profile::Detail diff_detail(const DiffChoices& choices) {
  profile::Detail detail = analysis::detail_for(choices.compare.keys, choices.compare.children);
  detail.whole_functions = true;
  if (choices.format == "html") detail.include(page::diff_page_detail);
  return detail;
}

Result<ExitStatus> judge_diff(const analysis::Diff& diff, double limit_percent) {
  if (limit_percent < 0) return ExitStatus::done;
  if (diff.stopped_early && !diff.options.shares) {
    return fail(
        "--fail-above cannot judge the costs of a recording that was stopped early. Record again, or use --shares");
  }
  const auto regressed = [&](const analysis::Change& change, std::string_view name) {
    if (!analysis::Diff::is_regression(change, limit_percent / 100)) return false;
    say(diff.total.before.amount == 0
            ? fmt::format("regression: {} is new, and no earlier sample passes the filters", name)
            : fmt::format("regression: {} grew by {:.1f}% of the total, which is above {}%", name, 100 * change.impact,
                          limit_percent));
    return true;
  };
  for (const analysis::Diff::Row& row : diff.rows) {
    if (regressed(row.change, fmt::format("{}", fmt::join(row.name, " ")))) return ExitStatus::regression;
  }
  return !diff.options.shares && regressed(diff.total, "the whole profile") ? ExitStatus::regression : ExitStatus::done;
}

Result<ExitStatus> run_diff(const DiffChoices& given) {
  SCORCH_ASSIGN(const DiffChoices choices, settle_diff_choices(given));
  SCORCH_ASSIGN(const DiffInputs inputs, read_diff_inputs(choices.reading, choices.runs_before, choices.runs_after,
                                                          diff_detail(choices), choices.compare.keys));
  const analysis::Diff diff = analysis::compare_runs(runs_of(inputs.before), runs_of(inputs.after), choices.compare);
  const std::vector<std::string> warnings = diff_warnings(inputs, diff);
  warn_all(warnings);

  SCORCH_ASSIGN(TextDestination destination,
                TextDestination::open(choices.output, choices.format == "text" && choices.pager));
  if (choices.format == "html") {
    if (destination.output().is_terminal())
      return fail_usage("a page is not for a terminal. Name a file, as in -o diff.html");
    const DiffInput& before = inputs.before[0];
    const DiffInput& after = inputs.after[0];
    page::write_diff_page(destination.output(), {before.profile, before.event}, {after.profile, after.event},
                          {warnings, describe_filters(choices.reading)}, choices.compare.shares);
  } else if (choices.format == "json") {
    report::write_diff_json(destination.output(), diff, warnings);
  } else if (choices.format == "csv") {
    report::write_diff_csv(destination.output(), diff);
  } else {
    report::write_diff_text(destination.output(), diff, choices.view, destination.style());
  }
  SCORCH_TRY(destination.finish());
  return judge_diff(diff, choices.fail_above_percent);
}

Option runs_option(std::string name, std::string help, std::vector<std::string>& target) {
  return newer(parsed(std::move(name), "FILE", std::move(help), [&target](const std::string& value) {
    target.push_back(value);
    return Result<>();
  }));
}

}  // namespace

Command diff_command() {
  const auto choices = std::make_shared<DiffChoices>();
  Command command{
      .name = "diff",
      .summary = "Show what changed between two recordings",
      .synopsis = "[OPTIONS] [BEFORE AFTER]",
      .description =
          "Compares the cost of each function, in time or in events, largest change first. A change is marked only if "
          "it is larger than sampling can explain. Functions match by name, across builds and sampling rates.",
      .options = {text("BEFORE", "FILE", "The earlier recording (default: perf.data.old)", choices->before),
                  text("AFTER", "FILE", "The later recording (default: perf.data)", choices->after),
                  runs_option("--before", "Earlier runs, in place of BEFORE: a list or a quoted pattern",
                              choices->runs_before),
                  runs_option("--after", "Later runs, likewise. The spread between runs then counts as noise",
                              choices->runs_after),
                  text("-s,--sort", "KEYS", "What a row is, with the keys of report (default: symbol)", choices->sort),
                  flag("--children", "A row's cost includes what it calls", choices->compare.children),
                  flag("--no-children", "A row's cost is its own (the default)", choices->compare.children, false),
                  flag("--shares", "Compare shares of each recording, and not costs", choices->compare.shares),
                  percentage("--fail-above", "Exit with 3 on a significant rise of more than PERCENT of BEFORE's total",
                             choices->fail_above_percent),
                  percentage("--percent-limit", "Leave smaller rows out of the text, unless significant (default: 0.1)",
                             choices->view.least_percent),
                  choice("--format", {"text", "json", "csv", "html"},
                         "The form of the output (default: by the ending of -o, or text)", choices->format),
                  text("-o,--output", "FILE", "Write to FILE instead of standard output", choices->output),
                  flag("--stdio", "Print text (the default)", choices->stdio),
                  flag("--no-pager", "Do not page the text on a terminal", choices->pager, false)},
      .examples = {{"scorch diff", "The last two recordings in this folder"},
                   {"scorch diff --fail-above 5 main.data branch.data", "Fail a CI job on a regression"},
                   {"scorch diff --before 'main-*.data' --after 'branch-*.data'",
                    "Several runs a side, for a busy machine"},
                   {"scorch diff --from http://db:8123 version=1.4 version=1.5", "Two releases, across a fleet"},
                   {"scorch diff -o diff.html old.data new.data", "A flame graph coloured by change"}},
      .run = [choices](const auto&) { return run_diff(*choices); }};
  command.add(subject_options(choices->reading));
  command.add(server_options(choices->reading));
  command.add(filter_options(choices->reading));
  command.add(reading_options(choices->reading));
  return command;
}

}  // namespace scorch::cli
