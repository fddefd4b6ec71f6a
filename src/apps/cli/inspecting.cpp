#include "apps/cli/inspecting.h"

#include <unistd.h>

#include "apps/cli/messages.h"
#include "views/script/dump.h"
#include "views/script/header_view.h"
#include "views/script/record_stats.h"
#include "views/script/record_walk.h"

namespace scorch::cli {
namespace {

Result<std::vector<std::string>> show_header(const std::string& path, bool json, Output& output) {
  SCORCH_ASSIGN(const perfdata::Reader reader, perfdata::Reader::open(path));
  (json ? script::write_header_json : script::write_header_text)(output, reader.header());
  return reader.warnings();
}

Result<std::vector<std::string>> show_stats(const std::string& path, bool json, bool with_header, Output& output) {
  script::RecordStats stats;
  const auto count_record = [&](const perfdata::SeenRecord& seen, const perfdata::Header& header) {
    stats.add(seen.record, header.events);
    return true;
  };
  SCORCH_ASSIGN(const perfdata::Reader reader, script::walk_records(path, count_record));
  if (with_header) (json ? script::write_header_json : script::write_header_text)(output, reader.header());
  json ? stats.write_json(output, reader) : stats.write_text(output, reader);
  return reader.warnings();
}

}  // namespace

std::vector<Option> inspecting_options(InspectingOptions& options) {
  return {
      flag("-D,--dump-raw-trace", "Show each record with its offset and bytes", options.dump),
      flag("--stats", "Count the records by type, and the samples by event", options.stats),
      flag("--header", "Start with the recording's header", options.header),
      flag("--header-only", "Show only the recording's header", options.header_only),
  };
}

Result<ExitStatus> inspect_recording(const InspectingOptions& options, const ReadingOptions& reading,
                                     std::string_view format) {
  SCORCH_TRY(require_file(reading));
  const bool json = format == "json";
  const bool dumps = options.dump && !options.header_only;
  if (format != "text" && (dumps || !json)) {
    return fail_usage("this view has no {} form. -D prints text; --stats and --header-only print text or json.",
                      format);
  }

  const std::string& path = reading.source.file.path;
  Output output(STDOUT_FILENO);
  const auto warnings = [&] {
    if (dumps) return script::write_dump(path, options.header, output);
    return options.header_only ? show_header(path, json, output) : show_stats(path, json, options.header, output);
  }();
  SCORCH_TRY(output.finish());
  if (!warnings) return Failure(warnings.error());
  if (output.ok()) warn_all(*warnings);
  return ExitStatus::done;
}

void print_header_comments(Output& output, const ingest::Recording& recording) {
  script::write_header_text(output, recording.header());
}

}  // namespace scorch::cli
