// The record in which scorch notes a process's arguments, which the kernel does not report. See
// docs/internals/perf-file.md.
#pragma once

#include <optional>
#include <string>

#include "base/ids.h"
#include "perf/records/record.h"

namespace scorch::records {

/// The `misc` of a FINISHED_INIT record that holds a command line. It is one of `perfdata::OwnRecord`.
inline constexpr uint16_t command_line_misc = 5;

/// The arguments of the program that `pid` ran at `time`. They hold for all of that program's run, also before `time`.
struct CommandLine {
  Timestamp time = 0;
  Pid pid = 0;
  /// The arguments, joined by spaces. Any bytes but 0.
  std::string text;
};

inline bool is_command_line(RecordView record) {
  return record.type() == RecordType::finished_init && record.misc() == command_line_misc;
}

/// Nothing for another record, or one that is too short.
std::optional<CommandLine> parse_command_line(RecordView record);
/// The text must fit a record.
void append_command_line(const CommandLine& line, ByteBuffer& out);

}  // namespace scorch::records
