// Each function gives one whole file.
#pragma once

#include <span>
#include <string>

#include "apps/cli/command.h"

namespace scorch::manual {

std::string man_page(std::span<const cli::Command> commands);
std::string bash_completion(std::span<const cli::Command> commands);
std::string zsh_completion(std::span<const cli::Command> commands);

}  // namespace scorch::manual
