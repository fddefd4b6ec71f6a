#include "formats/report.h"

#include <memory>

#include "cli/browsing.h"
#include "cli/inspecting.h"
#include "cli/precise_report.h"
#include "cli/reading.h"
#include "cli/report_options.h"
#include "cli/text_destination.h"

namespace scorch::cli {
namespace {

struct ReportOptions {
  ReadingOptions reading;
  TableChoices table;
  InspectingOptions inspecting;
  PreciseOptions precise;
  annotate::Options annotating;
  std::string format = "text";
  std::string output;
  bool stdio = false;
  bool pager = true;
};

Result<> write_report(const ReportOptions& options, const profile::Profile& profile, const formats::ReportView& view,
                      std::span<const analysis::Finding> findings, TextDestination& destination) {
  if (options.format == "json") {
    formats::write_report_json(destination.output(), profile, view, findings);
  } else if (options.format == "csv") {
    formats::write_report_csv(destination.output(), profile, view);
  } else {
    formats::write_report_text(destination.output(), profile, view, findings, destination.style());
  }
  return destination.finish();
}

Result<ExitStatus> run_report(const ReportOptions& options) {
  if (options.inspecting.replaces_view()) return inspect_recording(options.inspecting, options.reading, options.format);
  if (options.precise.replaces_view()) {
    return report_precisely(options.precise, options.reading, options.table,
                            {options.format, options.output, options.pager});
  }

  const bool as_text = options.format == "text";
  SCORCH_ASSIGN(const formats::ReportView view, settle_view(options.table, as_text));
  SCORCH_ASSIGN(ingest::Recording recording, open_recording(options.reading));
  const bool stacks = has_stacks(recording);
  const bool browsing =
      as_text && !options.stdio && options.output.empty() && !options.inspecting.header && can_browse(view);
  Output header;
  if (as_text && options.inspecting.header) print_header_comments(header, recording);
  SCORCH_ASSIGN(profile::Profile profile, read_profile(recording, options.reading,
                                                       browsing ? browsing_detail(stacks) : detail_for(view, stacks)));
  const std::vector<analysis::Finding> findings = announce_health(
      profile, options.reading, options.format == "csv" ? FindingsShown::nowhere_else : FindingsShown::in_output);
  if (options.table.max_stack > 0) profile::keep_innermost_frames(profile, options.table.max_stack);

  if (browsing && !profile.entries.empty()) {
    const bool by_total = stacks && options.table.children.value_or(false);
    SCORCH_TRY(browse(std::move(profile), recording, view, by_total, findings, options.annotating));
    return ExitStatus::done;
  }
  SCORCH_ASSIGN(TextDestination destination, TextDestination::open(options.output, as_text && options.pager));
  destination.output().write(header.text());
  SCORCH_TRY(write_report(options, profile, view, findings, destination));
  return ExitStatus::done;
}

}  // namespace

Command report_command() {
  const auto options = std::make_shared<ReportOptions>();
  Command command{
      .name = "report",
      .summary = "Show where a recording's time went",
      .synopsis = "[-i FILE] [OPTIONS]",
      .description =
          "Prints a table for each event, hottest first, with call trees if the recording has stacks. It ends with "
          "what makes the profile less trustworthy, if anything does. On a terminal it opens an interactive browser.",
      .options = {input_option(options->reading)},
      .examples = {{"scorch report --no-children", "The hottest functions, each with its callers"},
                   {"scorch report --sort srcline -g none", "The cost of each source line"},
                   {"scorch report --comms app --time 50%-100% --format json", "One program's second half, as JSON"}},
      .run = [options](const auto&) { return run_report(*options); }};
  command.add(table_options(options->table));
  command.add({
      choice("--format", {"text", "json", "csv"}, "The form of the output (default: text)", options->format),
      text("-o,--output", "FILE", "Write to FILE instead of standard output", options->output),
      flag("--stdio", "Print text instead of opening the browser", options->stdio),
      browsing_source_option(options->annotating),
      flag("--no-pager", "Do not page the text on a terminal", options->pager, false),
  });
  command.add(precise_options(options->precise));
  command.add(filter_options(options->reading));
  command.add(reading_options(options->reading));
  command.add(inspecting_options(options->inspecting));
  return command;
}

}  // namespace scorch::cli
