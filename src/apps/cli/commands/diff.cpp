#include "model/analysis/diff.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <utility>

#include "apps/cli/messages.h"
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

struct DiffInput {
  profile::Profile profile;
  std::vector<analysis::Finding> findings;
};

Result<profile::Profile> read_diff_side(ReadingOptions reading, const std::string& path, profile::Detail detail) {
  if (reading.source.is_server()) return read_selection(reading, path, detail);
  reading.source.file.path = path;
  SCORCH_ASSIGN(ingest::Recording recording, open_recording(reading));
  // The noise depends on each sample's period. Even a clock's varies, when its timer is late.
  detail.periods = true;
  Result<profile::Profile> profile = read_profile(recording, reading, detail);
  if (!profile) profile.error().message.insert(0, path + ": ");
  return profile;
}

Result<DiffInput> read_diff_input(const ReadingOptions& reading, const std::string& path, profile::Detail detail) {
  SCORCH_ASSIGN(profile::Profile profile, read_diff_side(reading, path, detail));
  const bool filtered = std::any_of(profile.events.begin(), profile.events.end(),
                                    [](const profile::Event& event) { return event.filtered_out.samples > 0; });
  std::vector<analysis::Finding> findings = analysis::check_health(profile, filtered);
  keep_subject(profile, reading);
  return DiffInput{std::move(profile), std::move(findings)};
}

Result<DiffChoices> settle_diff_choices(DiffChoices choices) {
  if (choices.before.empty()) {
    choices.before = "perf.data.old";
    choices.after = "perf.data";
  }
  if (choices.after.empty()) return fail_usage("name two recordings, or none for perf.data.old and perf.data");
  if (choices.before == "-" && choices.after == "-")
    return fail_usage("only one recording can come from standard input");
  for (const std::string& input : {choices.before, choices.after}) {
    if (std::error_code ignored; std::filesystem::equivalent(input, choices.output, ignored)) {
      return fail_usage("-o names one of the recordings. Choose another file");
    }
  }
  if (choices.format.empty() && choices.output.ends_with(".svg")) {
    return fail_usage("a diff has no still picture. For a flame graph, use -o diff.html");
  }
  const bool names_page = choices.output.ends_with(".html") || choices.output.ends_with(".htm");
  if (choices.format.empty() && names_page) choices.format = "html";
  if (choices.format.empty()) choices.format = choices.output.ends_with(".json") ? "json" : "text";
  SCORCH_ASSIGN(choices.compare.keys, settle_keys(choices.sort, choices.reading));
  choices.view.before_name = choices.before;
  choices.view.after_name = choices.after;
  return choices;
}

profile::Detail diff_detail(const DiffChoices& choices) {
  profile::Detail detail = analysis::detail_for(choices.compare.keys, choices.compare.children);
  detail.whole_functions = true;
  if (choices.format == "html") detail.include(page::diff_page_detail);
  return detail;
}

std::vector<std::string> diff_warnings(const DiffInput& before, const DiffInput& after, analysis::EventPair events,
                                       bool children) {
  std::vector<std::string> warnings;
  for (const auto& [input, event] : {std::pair(&before, events.before), std::pair(&after, events.after)}) {
    const std::string& source = input->profile.metadata.source;
    for (const analysis::Finding& finding : input->findings) {
      warnings.push_back(fmt::format("{}: {}", source, finding.text));
    }
    if (!input->profile.health.warnings.empty() || input->profile.health.lost_samples > 0) {
      warnings.push_back(source +
                         " may lack samples, which makes its costs look lower. --shares suffers less from that.");
    }
    if (children && !input->profile.events[event].has_stacks) {
      warnings.push_back(source + " has no call stacks, so its costs leave out callees. Record it with --call-graph.");
    }
  }
  return warnings;
}

ExitStatus judge_diff(const analysis::Diff& diff, double limit_percent) {
  if (limit_percent < 0) return ExitStatus::done;
  const auto regressed = [&](const analysis::Change& change, std::string_view name) {
    if (!analysis::Diff::is_regression(change, limit_percent / 100)) return false;
    say(fmt::format("regression: {} grew by {:.1f}% of the total, which is above {}%", name, 100 * change.impact,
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
  SCORCH_ASSIGN(const DiffInput before, read_diff_input(choices.reading, choices.before, diff_detail(choices)));
  SCORCH_ASSIGN(const DiffInput after, read_diff_input(choices.reading, choices.after, diff_detail(choices)));
  SCORCH_ASSIGN(const std::vector<analysis::EventPair> pairs, analysis::match_events(before.profile, after.profile));
  const analysis::EventPair events = pairs[0];
  if (pairs.size() > 1) {
    say(fmt::format("comparing the event {}. Choose another, such as {}, with --event.",
                    after.profile.events[events.after].name, after.profile.events[pairs[1].after].name));
  }
  const analysis::Diff diff = analysis::compare_profiles(before.profile, after.profile, events, choices.compare);
  const std::vector<std::string> warnings = diff_warnings(before, after, events, choices.compare.children);
  warn_all(warnings);

  SCORCH_ASSIGN(TextDestination destination,
                TextDestination::open(choices.output, choices.format == "text" && choices.pager));
  if (choices.format == "html") {
    if (destination.output().is_terminal())
      return fail_usage("a page is not for a terminal. Name a file, as in -o diff.html");
    page::write_diff_page(destination.output(), {before.profile, events.before, before.findings},
                          {after.profile, events.after, after.findings}, choices.compare.shares);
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
                  text("-s,--sort", "KEYS", "What a row is, with the keys of report (default: symbol)", choices->sort),
                  flag("--children", "A row's cost includes what it calls", choices->compare.children),
                  flag("--no-children", "A row's cost is its own (the default)", choices->compare.children, false),
                  flag("--shares", "Compare shares of each recording, and not costs", choices->compare.shares),
                  decimal("--fail-above", "PERCENT",
                          "Exit with 3 on a significant rise of more than PERCENT of BEFORE's total",
                          choices->fail_above_percent),
                  decimal("--percent-limit", "PERCENT",
                          "Leave smaller rows out of the text, unless significant (default: 0.1)",
                          choices->view.least_percent),
                  choice("--format", {"text", "json", "csv", "html"},
                         "The form of the output (default: by the ending of -o, or text)", choices->format),
                  text("-o,--output", "FILE", "Write to FILE instead of standard output", choices->output),
                  flag("--stdio", "Print text (the default)", choices->stdio),
                  flag("--no-pager", "Do not page the text on a terminal", choices->pager, false)},
      .examples = {{"scorch diff", "The last two recordings in this folder"},
                   {"scorch diff --fail-above 5 main.data branch.data", "Fail a CI job on a regression"},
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
