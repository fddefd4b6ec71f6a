// The commands of perf and of the older tools that scorch does not have under their names.
#pragma once

#include <span>
#include <string>

#include "apps/cli/command.h"

namespace scorch::cli {

/// Why `word` is no command, and what does its job or what may have been meant.
std::string unknown_command_message(std::string_view word, std::span<const Command> commands);

}  // namespace scorch::cli
