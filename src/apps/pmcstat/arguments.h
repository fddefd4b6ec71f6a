// pmcstat's command line, in which the order of flags matters.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"

namespace scorch::pmcstat {

struct Flag {
  char letter;
  /// Empty if it takes none.
  std::string_view value_name;
  std::string_view help;
};

std::span<const Flag> all_flags();

/// One use of -p, -s, -P or -S, with the positional settings as they stood there.
struct Counter {
  std::string spec;
  bool samples = false;
  bool system_wide = false;
  /// Empty means all.
  std::vector<int> cpus;
  uint64_t period = 65536;
  bool cumulative = false;
  bool descendants = false;
  bool call_chains = true;
  bool at_exit = false;
  bool at_switch = false;
};

enum class Analysis : uint8_t { none, top, call_graph, callgrind, gmon, addresses };

struct TopOptions {
  double threshold_percent = 0.5;
  bool skip_link = false;
};

struct Arguments {
  std::vector<Counter> counters;
  std::vector<std::string> command;
  /// Pids and patterns.
  std::vector<std::string> targets;
  /// The last -c, which filters a replay.
  std::vector<int> cpus;
  double interval_seconds = 5;
  int verbosity = 1;

  std::optional<std::string> text_path;
  std::optional<std::string> log_path;
  std::optional<std::string> replay_path;
  std::optional<std::string> map_path;
  std::optional<std::string> kernel_path;
  std::string root;

  Analysis analysis = Analysis::none;
  std::string analysis_path = "-";
  std::string gmon_folder = ".";
  uint32_t graph_depth = 4;
  TopOptions top;
};

/// Also checks how the flags combine.
Result<Arguments> parse_arguments(std::span<const std::string> words);

}  // namespace scorch::pmcstat
