#include "views/report/report.h"

#include <algorithm>
#include <memory>

#include "apps/cli/browsing.h"
#include "apps/cli/event_options.h"
#include "apps/cli/inspecting.h"
#include "apps/cli/output_format.h"
#include "apps/cli/reading.h"
#include "apps/cli/recorded_counts.h"
#include "apps/cli/report_options.h"
#include "apps/cli/text_destination.h"
#include "perf/file/event_catalog.h"
#include "views/report/figure_report.h"
#include "views/report/heap_overview.h"
#include "views/report/wall_overview.h"

namespace scorch::cli {
namespace {

struct ReportOptions {
  ReadingOptions reading;
  TableChoices table;
  InspectingOptions inspecting;
  annotate::Options annotating;
  std::string format;
  std::string output;
  bool stdio = false;
  bool pager = true;

  bool as_text() const { return format == "text"; }
};

/// Checks the profile's health, and cuts its stacks to --max-stack.
std::vector<analysis::Finding> prepare_profile(const ReportOptions& options, profile::Profile& profile) {
  std::vector<analysis::Finding> findings = announce_health(
      profile, options.reading, options.format == "csv" ? FindingsShown::nowhere_else : FindingsShown::in_output);
  if (options.table.max_stack > 0) profile::keep_innermost_frames(profile, options.table.max_stack);
  return findings;
}

void write_figures(const ReportOptions& options, const report::FigureReport& figures, TextDestination& destination) {
  if (options.format == "json") return figures.write_json(destination.output());
  if (options.format == "csv") return figures.write_csv(destination.output());
  figures.write_text(destination.output(), destination.style());
}

Result<ExitStatus> print_report(const ReportOptions& options, profile::Profile& profile, const report::ReportView& view,
                                std::string_view header = {}) {
  const std::vector<analysis::Finding> findings = prepare_profile(options, profile);
  SCORCH_ASSIGN(TextDestination destination, TextDestination::open(options.output, options.as_text() && options.pager));
  if (options.as_text()) destination.output().write(header);
  if (options.reading.selection.subject != profile::Subject::samples) {
    write_figures(options, report::FigureReport(profile, view, findings), destination);
  } else if (options.format == "json") {
    report::write_report_json(destination.output(), profile, view, findings);
  } else if (options.format == "csv") {
    report::write_report_csv(destination.output(), profile, view);
  } else {
    report::write_report_text(destination.output(), profile, view, findings, destination.style());
  }
  SCORCH_TRY(destination.finish());
  return ExitStatus::done;
}

Result<ExitStatus> browse_recording(const ReportOptions& options, ingest::Recording& recording,
                                    const report::ReportView& view) {
  SCORCH_ASSIGN(profile::Profile profile, read_profile(recording, options.reading, browsing_detail(recording)));
  if (profile.entries.empty()) return print_report(options, profile, view);

  const std::vector<analysis::Finding> findings = prepare_profile(options, profile);
  const tui::RankingOptions ranking{.total = load::has_stacks(recording) && options.table.children.value_or(false),
                                    .addresses = view.show_addresses,
                                    .inlined = !options.table.sort || analysis::has_inlined_rows(view.keys)};
  SCORCH_TRY(browse(std::move(profile), recording, view, ranking, findings, options.annotating));
  return ExitStatus::done;
}

Result<ExitStatus> run_report(ReportOptions& options) {
  options.format = settle_format(options.format, options.output, {"json", "csv"});
  if (options.inspecting.replaces_view()) return inspect_recording(options.inspecting, options.reading, options.format);
  if (options.inspecting.header) SCORCH_TRY(require_file(options.reading));
  SCORCH_ASSIGN(const report::ReportView view, settle_view(options.table, options.as_text(), options.reading));
  if (options.reading.source.is_server()) {
    SCORCH_ASSIGN(profile::Profile profile, read_profile(options.reading, detail_for(options.table, view, true)));
    return print_report(options, profile, view);
  }

  SCORCH_ASSIGN(ingest::Recording recording, open_recording(options.reading));
  if (perfdata::are_only_counted(recording.header().events)) {
    const bool merges_core_kinds = std::ranges::count(view.keys, profile::attribute::pmu, &analysis::Key::name) == 0;
    return print_recorded_counts(recording, options.reading, options.format, options.output, merges_core_kinds);
  }
  const profile::Subject subject = options.reading.selection.subject;
  const bool asks_to_print = subject != profile::Subject::samples || !options.as_text() || options.stdio ||
                             !options.output.empty() || options.inspecting.header || view.side_by_side ||
                             view.is_hierarchy || !view.headings.empty() || !view.separator.empty();
  if (!asks_to_print && can_browse(view)) return browse_recording(options, recording, view);

  Output header;
  if (options.inspecting.header) print_header_comments(header, recording);
  profile::Detail detail = detail_for(options.table, view, load::has_stacks(recording));
  detail.include(report::figure_report_detail(subject));
  const bool has_overview = subject == profile::Subject::samples && options.format != "csv";
  if (has_overview && load::has_waits(recording, options.reading.selection))
    detail.include(report::wall_overview_detail);
  if (has_overview && load::has_allocations(recording)) detail.include(report::heap_overview_detail);
  SCORCH_ASSIGN(profile::Profile profile, read_profile(recording, options.reading, detail));
  return print_report(options, profile, view, header.text());
}

}  // namespace

Command report_command() {
  const auto options = std::make_shared<ReportOptions>();
  Command command{
      .name = "report",
      .summary = "Show where a recording's time went",
      .synopsis = "[-i FILE] [OPTIONS]",
      .description =
          "Opens with a summary, and then prints a table for each event, with call trees if the recording has stacks. "
          "It ends with "
          "what makes the profile less trustworthy, if anything does. On a terminal it opens an interactive browser.",
      .options = {input_option(options->reading)},
      .examples = {{"scorch report --no-children", "The hottest functions, each with its callers"},
                   {"scorch report --sort srcline -g none", "The cost of each source line"},
                   {"scorch report --comms app --time 50%-100% --format json", "One program's second half, as JSON"}},
      .run = [options](const auto&) { return run_report(*options); }};
  command.add(table_options(options->table));
  command.add({
      own_metric_option(options->reading.selection.metrics),
      choice("--format", {"text", "json", "csv"}, "The form of the output (default: by the ending of -o, or text)",
             options->format),
      text("-o,--output", "FILE", "Write to FILE instead of standard output", options->output),
      flag("--stdio", "Print text instead of opening the browser", options->stdio),
      browsing_source_option(options->annotating),
      flag("--no-pager", "Do not page the text on a terminal", options->pager, false),
  });
  command.add(subject_options(options->reading));
  command.add(server_options(options->reading));
  command.add(filter_options(options->reading));
  command.add(reading_options(options->reading));
  command.add(inspecting_options(options->inspecting));
  return command;
}

}  // namespace scorch::cli
