#include <memory>

#include "apps/cli/messages.h"
#include "apps/cli/reading_options.h"
#include "views/script/event_list.h"

namespace scorch::cli {
namespace {

struct EvlistOptions {
  ReadingOptions reading;
  script::EventListView view;
};

Result<ExitStatus> run_evlist(const EvlistOptions& options) {
  SCORCH_ASSIGN(const perfdata::Reader reader, perfdata::Reader::open(options.reading.source.file.path));
  SCORCH_ASSIGN(Output output, Output::create("-"));
  script::write_event_list(output, reader.header(), options.view);
  SCORCH_TRY(output.finish());
  warn_all(reader.warnings());
  return ExitStatus::done;
}

}  // namespace

Command evlist_command() {
  const auto options = std::make_shared<EvlistOptions>();
  return {.name = "evlist",
          .summary = "List the events of a recording",
          .synopsis = "[-i FILE] [OPTIONS]",
          .options = {input_option(options->reading),
                      flag("-F,--freq", "Add each event's frequency or period", options->view.rates),
                      flag("-v,--verbose", "Add all of each event's settings", options->view.settings),
                      flag("-g,--group", "Put the events of a group on one line", options->view.groups)},
          .examples = {{"scorch evlist -v", "How the events of perf.data were sampled"}},
          .run = [options](const auto&) { return run_evlist(*options); }};
}

}  // namespace scorch::cli
