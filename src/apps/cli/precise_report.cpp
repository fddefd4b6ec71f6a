#include "apps/cli/precise_report.h"

#include "apps/cli/text_destination.h"
#include "views/precise/table.h"

namespace scorch::cli {
namespace {

/// Samples, of which none has what the view shows.
Result<> check_precise_content(const precise::Gathered& gathered, precise::Mode mode, const std::string& path) {
  if (!gathered.figures.empty() || gathered.profile.entries.empty()) return {};
  if (!gathered.profile.health.warnings.empty()) return {};
  if (mode == precise::Mode::branches) {
    return fail("the samples of {} have no branch stacks. Take them with 'scorch record -b'.", path);
  }
  return fail("the samples of {} have no data addresses or sources. Take them with 'scorch record --mem'.", path);
}

}  // namespace

std::vector<Option> precise_options(PreciseOptions& options) {
  return {
      flag("--mem", "Show loads and stores: level, TLB, latency. Adds keys such as symbol_daddr, page, dcacheline",
           options.memory),
      flag("--mem-mode", "The same as --mem", options.memory),
      flag("-b,--branch-stack", "Show recorded branches: from, to, mispredictions", options.branches),
  };
}

Result<ExitStatus> report_precisely(const PreciseOptions& options, const ReadingOptions& reading,
                                    const TableChoices& choices, const PreciseDestination& where) {
  if (options.memory && options.branches) return fail_usage("--mem and -b are different views: give only one");
  precise::Request request{.mode = options.memory ? precise::Mode::memory : precise::Mode::branches};
  SCORCH_ASSIGN(request.keys, precise::parse_keys(choices.sort, request.mode));
  SCORCH_ASSIGN(ingest::Recording recording, open_recording(reading));
  SCORCH_ASSIGN(const precise::Gathered gathered, precise::gather(recording, reading.filter, request));
  SCORCH_TRY(check_precise_content(gathered, request.mode, reading.read.path));
  const std::vector<analysis::Finding> findings = announce_health(
      gathered.profile, reading, where.format == "csv" ? FindingsShown::nowhere_else : FindingsShown::in_output);

  const precise::Report report = precise::make_report(gathered, request, choices.view.least_percent);
  SCORCH_ASSIGN(TextDestination destination, TextDestination::open(where.path, where.format == "text" && where.pager));
  if (where.format == "json") {
    precise::write_json(destination.output(), report, findings);
  } else if (where.format == "csv") {
    precise::write_csv(destination.output(), report);
  } else {
    precise::write_text(destination.output(), report, findings, destination.style());
  }
  SCORCH_TRY(destination.finish());
  return ExitStatus::done;
}

}  // namespace scorch::cli
