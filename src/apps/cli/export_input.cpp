#include "apps/cli/export_input.h"

#include "apps/cli/browsing.h"
#include "apps/cli/event_options.h"
#include "apps/cli/reading.h"

namespace scorch::cli {
namespace {

void drop_command_lines(profile::Profile& profile) {
  profile.metadata.command_line.clear();
  profile.processes.clear();
  for (profile::Thread& thread : profile.threads) {
    thread.command_line = {};
  }
}

Result<ExportInput> prepare_export(profile::Profile read, const ReadingOptions& reading, const PageOptions& page) {
  ExportInput input{std::move(read)};
  profile::Profile& profile = input.profile;
  input.notes = {analysis::texts_of(announce_health(profile, reading, FindingsShown::nowhere_else)),
                 describe_filters(reading)};
  if (profile.events.empty()) return fail("{} has no events to export. Record it again", profile.metadata.source);
  show_subject_as_events(std::array{&profile}, reading);
  if (profile.events.empty()) return fail("there is nothing to export. Check the filters, and --event");
  if (!page.with_command_lines) drop_command_lines(profile);
  return input;
}

}  // namespace

std::vector<Option> page_options(PageOptions& page, ReadingOptions& reading) {
  return {newer(flag("--source", "Put the hottest functions' source and instructions in the page", page.with_source)),
          newer(browsing_source_option(page.annotation)),
          newer(flag("--no-cmdline", "Leave command lines, which can hold secrets, out of the page",
                     page.with_command_lines, false)),
          own_metric_option(reading.selection.metrics)};
}

Result<ExportInput> read_for_export(const ReadingOptions& reading, profile::Detail detail, const PageOptions& page) {
  if (!page.with_source) {
    SCORCH_ASSIGN(profile::Profile profile, read_profile(reading, detail));
    return prepare_export(std::move(profile), reading, page);
  }
  // Instructions need each sampled address, and the recording's binaries.
  detail.whole_functions = false;
  SCORCH_ASSIGN(ingest::Recording recording, open_recording(reading));
  SCORCH_ASSIGN(profile::Profile profile, read_profile(recording, reading, detail));
  SCORCH_ASSIGN(ExportInput input, prepare_export(std::move(profile), reading, page));
  annotate::Options annotation = page.annotation;
  annotation.inlines = reading.selection.inlines;
  input.listings =
      page::list_hottest_functions(input.profile, recording.binaries(), recording.symbolizer(), annotation);
  return input;
}

}  // namespace scorch::cli
