#pragma once

#include <string>
#include <vector>

#include "apps/cli/command.h"

namespace scorch::cli {

struct Invocation {
  bool wants_help = false;
  std::vector<std::string> operands;
};

/// Runs the actions of the options in `words`. Every error is one of usage.
Result<Invocation> parse_arguments(const Command& command, std::vector<std::string> words);

}  // namespace scorch::cli
