// The options and wiring that every command which reads a recording shares.
#pragma once

#include <vector>

#include "apps/cli/command.h"
#include "model/analysis/health.h"
#include "model/analysis/keys.h"
#include "model/profile/profile.h"
#include "sources/clickhouse/query.h"
#include "sources/ingest/recording.h"
#include "sources/ingest/sample_filter.h"

namespace scorch::cli {

struct ReadingOptions {
  ingest::ReadOptions read;
  ingest::SampleFilter filter;
  /// A server to read in place of a file, and what to ask it for.
  std::string from;
  clickhouse::Query query;
  bool inlines = true;
  /// Off for a command that writes to the terminal while it reads.
  bool progress = true;
};

/// -i
Option input_option(ReadingOptions& options);
/// --symfs, -k, --kallsyms, -j: those that leave nothing out
std::vector<Option> opening_options(ReadingOptions& options);
/// Those, --no-inline and --event
std::vector<Option> reading_options(ReadingOptions& options);
/// --comms, --pid, --tid, --dsos, --symbols, --cpu, --time, --level
std::vector<Option> filter_options(ReadingOptions& options);

/// --from, --where, --since, --until
std::vector<Option> server_options(ReadingOptions& options);
/// Has a server keep apart the values of the labels among `keys`.
ReadingOptions grouped_by(ReadingOptions options, const analysis::Keys& keys);
/// Reads the part of a server's recordings that `selection`, such as "version=1.4", picks.
Result<profile::Profile> read_selection(ReadingOptions options, const std::string& selection, profile::Detail detail);

/// Refuses the options of a server, for a view that only a file has.
Result<> require_file(const ReadingOptions& options);
/// Opens the recording, with progress on a terminal during long reads.
Result<ingest::Recording> open_recording(const ReadingOptions& options);

/// Opens and loads, or asks the server. `detail.inlines` holds only without --no-inline.
Result<profile::Profile> read_profile(const ReadingOptions& options, profile::Detail detail);
/// The second half of `read_profile`, for a view that looks at the header first.
Result<profile::Profile> read_profile(ingest::Recording& recording, const ReadingOptions& options,
                                      profile::Detail detail);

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
