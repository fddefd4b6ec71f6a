#include "apps/cli/recorded_counts.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "apps/cli/messages.h"
#include "apps/cli/text_destination.h"
#include "sources/counting/recorded_counts.h"
#include "views/counters/stat_writers.h"

namespace scorch::cli {

Result<ExitStatus> print_recorded_counts(ingest::Recording& recording, const ReadingOptions& options,
                                         const std::string& format, const std::string& output, bool merge) {
  if (options.selection.is_partial()) warn("filters choose among samples, so they do not apply to these counts.");
  SCORCH_ASSIGN(TextDestination destination, TextDestination::open(output, false));
  const std::vector<std::string>& command = recording.header().features.command_line;
  const std::string subject = command.empty() ? recording.options().path : fmt::format("{}", fmt::join(command, " "));
  const auto writer = format == "json"  ? counters::json_stat_writer(destination.output())
                      : format == "csv" ? counters::csv_stat_writer(destination.output())
                                        : counters::text_stat_writer(destination.output(), subject);
  const Result<std::vector<std::string>> warnings = counting::write_recorded_counts(recording.reader(), *writer, merge);
  SCORCH_TRY(destination.finish());
  if (!warnings) {
    warn_all(recording.reader().warnings());
    return fail("cannot read {}: {}", recording.options().path, warnings.error().message);
  }
  warn_all(*warnings);
  return ExitStatus::done;
}

}  // namespace scorch::cli
