// The options that every command which reads a recording shares.
#pragma once

#include <string>
#include <vector>

#include "apps/cli/command.h"
#include "sources/load/load.h"

namespace scorch::cli {

struct ReadingOptions {
  load::Source source;
  load::Selection selection;
  /// Both --mem and -b were given.
  bool has_two_subjects = false;
  /// Off for a command that writes to the terminal while it reads.
  bool progress = true;
};

/// -i
Option input_option(ReadingOptions& options);
/// --symfs, -k, --kallsyms, -j: those that leave nothing out
std::vector<Option> opening_options(ReadingOptions& options);
/// Those, --no-inline and --event
std::vector<Option> reading_options(ReadingOptions& options);
/// --dsos, under these names
Option binaries_option(std::string names, std::string value_name, std::string help, ReadingOptions& options);
/// --comms, --pid, --tid, --dsos, --symbols, --cpu, --time, --level
std::vector<Option> filter_options(ReadingOptions& options);

/// --from, --where, --since, --until
std::vector<Option> server_options(ReadingOptions& options);
/// --mem, -b, --only: for the commands that show a whole profile
std::vector<Option> subject_options(ReadingOptions& options);

}  // namespace scorch::cli
