// The options and wiring that every command which reads a recording shares.
#pragma once

#include <vector>

#include "analysis/health.h"
#include "cli/command.h"
#include "ingest/recording.h"
#include "ingest/sample_filter.h"
#include "profile/profile.h"

namespace scorch::cli {

struct ReadingOptions {
  ingest::ReadOptions read;
  ingest::SampleFilter filter;
  bool inlines = true;
  /// Off for a command that writes to the terminal while it reads.
  bool progress = true;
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
/// The second half of `read_profile`, for a view that looks at the header first.
Result<profile::Profile> read_profile(ingest::Recording& recording, const ReadingOptions& options, profile::Detail detail);

/// Whether any event was recorded with call stacks, in any form.
bool has_stacks(const ingest::Recording& recording);

/// Checks a profile's health. Damage, and why there are no samples, go to standard error. So does the rest, unless the
/// caller's output shows the findings.
enum class FindingsShown : uint8_t { in_output, nowhere_else };
std::vector<analysis::Finding> announce_health(const profile::Profile& profile, const ReadingOptions& options,
                                               FindingsShown shown);

/// For a view of one event: the first that has samples. It says so if others have some too.
EventId choose_event(const profile::Profile& profile);

}  // namespace scorch::cli
