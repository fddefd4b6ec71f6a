// The options through which `report` shows a recording's own header and records.
#pragma once

#include <string_view>
#include <vector>

#include "apps/cli/command.h"
#include "apps/cli/reading.h"
#include "base/output.h"

namespace scorch::cli {

struct InspectingOptions {
  bool dump = false;
  bool stats = false;
  bool header = false;
  bool header_only = false;

  /// Whether `inspect_recording` runs in place of the command's usual view.
  bool replaces_view() const { return dump || stats || header_only; }
};

/// -D, --stats, --header, --header-only
std::vector<Option> inspecting_options(InspectingOptions& options);

/// Prints what the options ask for to standard output. `format` is the value of --format.
Result<ExitStatus> inspect_recording(const InspectingOptions& options, const ReadingOptions& reading,
                                     std::string_view format);

/// For --header before a text view: prints it as comment lines. Call it before the samples are read.
void print_header_comments(Output& output, const ingest::Recording& recording);

}  // namespace scorch::cli
