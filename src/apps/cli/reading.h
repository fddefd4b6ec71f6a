// What a command says and checks around a read: progress, advice on options that do not go together, and warnings.
#pragma once

#include <vector>

#include "apps/cli/reading_options.h"
#include "model/analysis/health.h"

namespace scorch::cli {

/// The keys in the value of --sort. The labels and the fields of tracepoints among them will be kept apart. `path` is
/// that of the first recording to be read.
Result<analysis::Keys> parse_sort_keys(const std::string& sort, const std::string& path, ReadingOptions& options);

/// What makes another command read the same file and event, such as " -i FILE". Unset for a server or a pipe.
std::optional<std::string> input_arguments(const ReadingOptions& options);

/// All that narrows a read to a part of its samples, such as "the thread name 'worker'". A choice of events does not.
std::vector<std::string> describe_filters(const ReadingOptions& options);

/// Refuses the options of a server, for a view that only a file has.
Result<> require_file(const ReadingOptions& options);

/// Opens the recording, with progress on a terminal during long reads.
Result<ingest::Recording> open_recording(const ReadingOptions& options);

/// Opens and loads, or asks the server.
Result<profile::Profile> read_profile(const ReadingOptions& options, profile::Detail detail);
/// The second half of `read_profile`, for a view that looks at the header first.
Result<profile::Profile> read_profile(ingest::Recording& recording, const ReadingOptions& options,
                                      profile::Detail detail);
/// Reads the part of a server's recordings that `selection`, such as "version=1.4", picks.
Result<profile::Profile> read_selection(ReadingOptions options, const std::string& selection, profile::Detail detail);

/// Checks a profile's health. Damage, and why there are no samples, go to standard error. So does the rest, unless the
/// caller's output shows the findings.
enum class FindingsShown : uint8_t { in_output, nowhere_else };
std::vector<analysis::Finding> announce_health(const profile::Profile& profile, const ReadingOptions& options,
                                               FindingsShown shown);

/// For an export or a diff, once health has been checked: with --mem or -b, leaves only the accesses or the branches in
/// the profiles, so that the view shows them as it would any event.
void show_subject_as_events(std::span<profile::Profile* const> profiles, const ReadingOptions& options);

/// For a view of one event: the first that has samples. It says so if others have some too. Derived events do not
/// count while they stand beside their recorded ones.
EventId choose_event(const profile::Profile& profile);

}  // namespace scorch::cli
