// The options and wiring that every command which reads a recording shares.
#pragma once

#include <vector>

#include "cli/command.h"
#include "ingest/recording.h"
#include "ingest/sample_filter.h"
#include "profile/profile.h"

namespace scorch::cli {

struct ReadingOptions {
  ingest::ReadOptions read;
  ingest::SampleFilter filter;
  bool inlines = true;
};

/// -i
Option input_option(ReadingOptions& options);
/// --symfs, -k, --kallsyms, --no-inline, --event, -j
std::vector<Option> reading_options(ReadingOptions& options);
/// --comms, --pid, --tid, --dsos, --symbols, --cpu, --time, --level
std::vector<Option> filter_options(ReadingOptions& options);

/// Opens the recording, with progress on a terminal during long reads.
Result<ingest::Recording> open_recording(const ReadingOptions& options);

/// Opens and loads. `detail.inlines` holds only without --no-inline.
Result<profile::Profile> read_profile(const ReadingOptions& options, profile::Detail detail);

}  // namespace scorch::cli
