// record --flamegraph
#pragma once

#include <string>

#include "apps/cli/command.h"
#include "sources/ingest/recording.h"

namespace scorch::cli {

Option flame_file_option(std::string& path);

/// Says before a recording starts whether its flame graph can be written. An empty `path` asks for none.
Result<> check_flame_file(const std::string& path, const std::string& recording);
/// Reads the finished recording, and writes a still picture if `path` ends in .svg, or else the page.
Result<> write_flame_file(const std::string& path, const ingest::ReadOptions& recording, bool quiet);

}  // namespace scorch::cli
