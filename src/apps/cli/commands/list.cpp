#include <algorithm>
#include <memory>

#include "apps/cli/command.h"
#include "apps/cli/messages.h"
#include "base/text.h"
#include "views/counters/listing_output.h"
#include "views/counters/metric_listing.h"

namespace scorch::cli {
namespace {

struct ListArguments {
  std::string pattern;
  std::string format = "text";
  bool with_descriptions = true;
  bool with_unsupported = false;
  bool names_only = false;
};

Result<ExitStatus> list_metrics(const ListArguments& arguments) {
  SCORCH_ASSIGN(const auto families, metrics::list_families(kernel::system_event_roots(), arguments.with_unsupported));
  SCORCH_ASSIGN(Output output, Output::create("-"));
  if (arguments.names_only) {
    counters::write_metric_names(families, output);
  } else if (arguments.format == "json") {
    counters::write_metrics_json(families, output);
  } else {
    counters::write_metrics_text(families, arguments.with_descriptions, output);
  }
  SCORCH_TRY(output.finish());
  const auto is_empty = [](const metrics::ListedFamily& listed) { return listed.family.definitions.empty(); };
  if (!arguments.names_only && std::ranges::all_of(families, is_empty)) {
    say("this machine has the counters for no built-in metric. --all shows those of other processors.");
  }
  return ExitStatus::done;
}

Result<ExitStatus> run_list(const ListArguments& arguments) {
  const std::string kind = lower_case(arguments.pattern);
  if (kind == "metrics" || kind == "metric" || kind == "metricgroup") return list_metrics(arguments);
  kernel::EventListing listing = kernel::list_events(arguments.pattern, kernel::system_event_roots());
  const size_t left_out = std::erase_if(listing.events, [&](const kernel::ListedEvent& event) {
    return !arguments.with_unsupported && event.access == kernel::EventAccess::unsupported;
  });

  SCORCH_ASSIGN(Output output, Output::create("-"));
  if (arguments.names_only) {
    counters::write_listing_names(listing, output);
  } else if (arguments.format == "json") {
    counters::write_listing_json(listing, output);
  } else {
    counters::write_listing_text(listing, arguments.with_descriptions, output);
  }
  SCORCH_TRY(output.finish());

  if (arguments.names_only) return ExitStatus::done;
  warn_all(listing.notes);
  if (left_out > 0) say(fmt::format("left out {} that this machine cannot count; --all shows them.", left_out));
  if (left_out == 0 && listing.events.empty()) say(fmt::format("no event matches '{}'.", arguments.pattern));
  return ExitStatus::done;
}

}  // namespace

Command list_command() {
  const auto arguments = std::make_shared<ListArguments>();
  return {
      .name = "list",
      .summary = "Show the events of this machine",
      .synopsis = "[OPTIONS] [PATTERN]",
      .description = "Shows the events that -e takes here, what each counts, and which of them this user may open.",
      .options =
          {
              text("PATTERN", "PATTERN",
                   "Part of a name, a wildcard, or a kind: hw, sw, cache, pmu, vendor, tracepoint, breakpoint or "
                   "metrics",
                   arguments->pattern),
              choice("--format", {"text", "json"}, "How to print: text (the default) or json", arguments->format),
              newer(
                  action("-j,--json", "The same as --format json", [&format = arguments->format] { format = "json"; })),
              flag("--all", "Also show events and metrics that this machine cannot count", arguments->with_unsupported),
              flag("--no-desc", "Leave out the descriptions", arguments->with_descriptions, false),
              flag("--raw-dump", "Print only the names, one on each line", arguments->names_only),
          },
      .examples =
          {
              {"scorch list", "Everything that can be counted or sampled here."},
              {"scorch list miss", "The events with 'miss' in their name."},
              {"scorch list metrics", "What -M takes here, with each formula."},
              {"scorch list 'sched:*'", "The scheduler's tracepoints, with their fields."},
          },
      .run = [arguments](const std::vector<std::string>&) { return run_list(*arguments); },
  };
}

}  // namespace scorch::cli
