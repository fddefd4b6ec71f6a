#pragma once

#include <span>
#include <string>

#include "apps/cli/command.h"

namespace scorch::cli {

std::string overview_help(std::span<const Command> commands);
std::string command_help(const Command& command);

}  // namespace scorch::cli
