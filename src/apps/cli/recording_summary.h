// What a recorder tells its user, while it runs and afterwards.
#pragma once

#include <string>
#include <vector>

#include "sources/recorder/recorder.h"

namespace scorch::cli {

/// Rewrites one line of a terminal on standard error.
void show_recording_progress(const capture::CaptureStats& stats, uint64_t bytes, Nanoseconds elapsed);
void clear_recording_progress();

/// Samples, losses, size and the command to run next. `verbose` adds wake-ups and each event's mean period.
std::vector<std::string> recording_summary(const recorder::RecordingOutcome& outcome, const capture::Capture& capture,
                                           const std::string& path, bool verbose);
/// Each loss that needs attention, with its fix.
std::vector<std::string> recording_warnings(const recorder::RecordingOutcome& outcome, const capture::Capture& capture);

/// Reads the recording back, and prints the first event's three hottest functions to standard error.
void show_hottest_functions(const ingest::ReadOptions& recording);

}  // namespace scorch::cli
